import { expect } from "@playwright/test";
import { ask, atBothWidths, button, go, inspect, lastTurn, sidebar, signIn } from "./actions";
import { test } from "./servers";

const SALES = [
  "область,amount,email",
  ...Array.from({ length: 12 }, (_, n) => `${n % 3 ? "north" : "south"},10,p${n}@example.com`),
];
const file = (name: string, text: string) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

atBothWidths(() => {
  test.describe("from nothing", () => {
    test.use({ command: ["serve"], flags: [] });

    test("files and a URL lead to an answer, with no model", async ({ page }) => {
      const chooser = page.getByLabel("Drop files here");
      await chooser.setInputFiles(file("run.exe", "x"));
      await expect(page.getByRole("alert")).toContainText("does not read files like run.exe");
      await inspect(page, "1-nothing");
      await chooser.setInputFiles([
        file("продажи.csv", SALES.join("\n")),
        file("all.csv", "n,m\n1,2\n"),
        file("broken.xlsx", "x"),
      ]);
      await expect(button(page, "Mask email")).toHaveAttribute("aria-pressed", "true");
      await expect(page.getByText("A file was left out. broken.xlsx")).toBeVisible();
      await button(page, "Mask m").click();
      await inspect(page, "2-read");
      await page.getByRole("button", { name: /by область/ }).click();
      await expect(lastTurn(page).getByRole("row", { name: "north 8" })).toBeVisible();
      expect(
        (await (await page.request.post("/api/v1/query", { data: { sql: 'SELECT m FROM "all"' } })).json()).rows,
      ).toEqual([["***"]]);

      await go(page, "Schema");
      await expect(page.getByText("A file was left out. broken.xlsx")).toBeVisible();
      await expect(page.getByRole("img", { name: "ER diagram" })).toHaveAttribute(
        "src",
        new RegExp(encodeURIComponent("область")),
      );
      await page.getByRole("button", { name: /^"?all/ }).click();
      await expect(page.getByText("shows 1 table of 2")).toBeVisible();
      await go(page, "Admin");
      await page.getByLabel("Or paste a database URL").fill("mongodb://x");
      await button(page, "Test").click();
      await expect(page.getByRole("alert")).toContainText("cannot open mongodb");
      await page.getByLabel("Or paste a database URL").fill("demo");
      await button(page, "Test").click();
      await button(page, "Connect").click();
      await expect(page.getByRole("list", { name: "Databases" }).getByRole("listitem")).toHaveCount(2);
      await inspect(page, "3-data");
      await button(page, "Remove").click();
      await button(page, "Remove").click();
      await expect(page.getByRole("list", { name: "Databases" }).getByRole("listitem")).toHaveCount(1);
      await go(page, "Schema");
      await expect(page.getByRole("button", { name: /^"?all/ })).toHaveAttribute("aria-pressed", "true");
    });
  });

  test.describe("a team", () => {
    test.use({ flags: [] });

    test("keys are made, usage is taught from, and the log is read", async ({ page }) => {
      await ask(page, "How many tenants?");
      await go(page, "Usage");
      await expect(page.getByRole("list", { name: "Teach next" })).toContainText("Not answered");
      await inspect(page, "1-usage");
      await button(page, "Teach").click();
      await page.getByLabel("The right query").fill("SELECT count(*) FROM tenants");
      await button(page, "Show its rows").click();
      await expect(page.getByRole("dialog").getByRole("cell", { name: "2" })).toBeVisible();
      await button(page, "Teach").click();
      await expect(page.getByText("will be listed here")).toBeVisible();

      await page.goto("/#/admin/keys");
      const keys = [];
      for (const name of ["root", "rae"]) {
        await button(page, "New key").click();
        await page.getByLabel("Whose is it?").fill(name);
        await button(page, "Create").click();
        await expect(page.getByRole("listitem", { name, exact: true })).toBeVisible();
        keys.push(await page.getByLabel("The new key").inputValue());
      }
      await inspect(page, "2-keys");
      await button(page, "Revoke").click();
      await button(page, "Revoke").click();
      await expect(page.getByRole("listitem", { name: "rae" })).toContainText("Revoked");
      await page.request.get("/api/v1/setup", { headers: { "X-API-Key": keys[1]! } });
      await button(page, "Audit log").click();
      await expect(page.getByRole("main").getByRole("listitem").first()).toContainText("refused");
      await inspect(page, "3-audit");
      await go(page, "How many tenants?");

      const other = await page.context().newPage();
      await other.goto("/");
      await signIn(other, keys[0]!);
      await (await sidebar(page)).getByRole("button", { name: "Sign out" }).click();
      await expect(other.getByLabel("Your key")).toBeVisible();
    });
  });
});
