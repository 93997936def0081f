import { isOperator } from "../api/role";
import type { Setup } from "../api/types";
import { ModelSetup } from "../chat/ModelSetup";
import type { Ask } from "../chat/turn";
import { routeTo, useRoute } from "../route";
import { Switch } from "../ui/controls";
import { Nothing, Screen } from "../ui/Screen";
import { AuditLog } from "./AuditLog";
import Connect from "./Connect";
import { Connections } from "./Connections";
import { Keys } from "./Keys";

export default function AdminView({ setup, onAsk }: { setup: Setup; onAsk: Ask }) {
  const tabs: Record<string, string> = {
    ...(isOperator(setup) && { data: "Data", model: "Model" }),
    keys: "Keys",
    audit: "Audit log",
  };
  const { id } = useRoute();
  const tab = Object.hasOwn(tabs, id) ? id : Object.keys(tabs)[0]!;
  return (
    <Screen title="Admin">
      <Switch
        label="View"
        options={tabs}
        value={tab}
        onChange={(chosen) => location.assign(routeTo("admin", chosen))}
      />
      {tab === "data" && (
        <>
          <Connections />
          <Connect onAsk={onAsk} />
        </>
      )}
      {tab === "model" &&
        (setup.can_choose_model ? (
          <ModelSetup download={setup.download} current={setup.model} />
        ) : (
          <Nothing>The server’s model setting has chosen {setup.model ?? "none"}. Change it there.</Nothing>
        ))}
      {tab === "keys" && <Keys caller={setup.caller} />}
      {tab === "audit" && <AuditLog />}
    </Screen>
  );
}
