// @ts-expect-error: the package has no types.
import SwaggerUI from "swagger-ui-dist/swagger-ui-es-bundle.js";
import "swagger-ui-dist/swagger-ui.css";
import { API_URL } from "./api/client";

SwaggerUI({ url: `${API_URL}/openapi.json`, dom_id: "#root", validatorUrl: null });
