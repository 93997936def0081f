import { expect, type Page } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ask, button, inspect, lastTurn, sql } from "./actions";
import { RECALL, test } from "./servers";

const pick = (page: Page, name: string) => page.getByRole("checkbox", { name, exact: true });
const affected = (page: Page, fate: string, name: string) =>
  page.getByRole("region", { name: fate }).getByRole("listitem", { name, exact: true });

async function countOnlyDelivered(page: Page, label: string) {
  const field = page.getByLabel(label);
  await expect(field).toHaveValue(/Filters: status <> 'cancelled'/);
  await field.fill((await field.inputValue()).replace("status <> 'cancelled'", "status = 'delivered'"));
}

test("the model is asked for the missing numbers only on request", async ({ page, model }) => {
  model.replies = Array(30).fill(sql("SELECT count(*) AS revenue FROM orders WHERE status = 'delivered'"));
  await page.goto("/#/metrics");
  await button(page, "Correct revenue").click();
  await page.getByLabel("What it says").fill("Money from delivered orders.");
  await button(page, "Preview").click();
  await expect(page.getByRole("dialog")).toContainText('"revenue" is now only prose');
  await expect(affected(page, "Only prose", "revenue")).toContainText("154,886.20 → no number");
  const total = affected(page, "Out of use until reviewed", "What is the total revenue?");
  await expect(total).toContainText("154,886.20 → not known");
  await inspect(page, "prose");
  expect(model.replies).toHaveLength(30);
  await button(page, "Ask the model for the rest").click();
  await expect(total).toContainText("154,886.20 → 1,295.00");
  await button(page, "Save").click();
  await expect(button(page, "Undo last change")).toBeVisible();
  await button(page, "Close").click();
  await expect(pick(page, "revenue per buyer")).toBeDisabled();
});

test.describe("with no model", () => {
  test.use({ flags: ["--model", "none"] });

  for (const [colorScheme, width] of [
    ["light", 1280],
    ["dark", 390],
  ] as const) {
    test(`a metric is run, corrected and restated: ${colorScheme}, ${width} px`, async ({ page }) => {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      await page.setViewportSize({ width, height: 1000 });
      await ask(page, "Revenue per buyer by month");
      await expect(lastTurn(page).getByText("Metric", { exact: true })).toBeVisible();
      await expect(page.getByRole("list", { name: "Definitions used" })).toContainText(
        /revenue v1.*sum\(total_amount\)/,
      );
      await inspect(page, "1-answer");

      await page.goto("/#/metrics");
      await expect(button(page, "Run")).toBeDisabled();
      await pick(page, "revenue").check();
      await pick(page, "buyers").check();
      await page.getByLabel("Time grain").selectOption("month");
      await page.getByLabel("Group by").selectOption("tenant__name");
      await button(page, "Run").click();
      await page.getByRole("figure", { name: "buyers by month and tenant__name" }).scrollIntoViewIfNeeded();
      await inspect(page, "2-lines");
      await page.getByLabel("Time grain").selectOption("");
      await page.getByLabel("Group by").selectOption("customer__country");
      await button(page, "Run").click();
      await page.getByRole("figure", { name: "revenue by customer__country" }).scrollIntoViewIfNeeded();
      await inspect(page, "3-bars");
      await page.getByLabel("Group by").selectOption("");
      await page.getByLabel("From", { exact: true }).fill("2026-01-01");
      await page.getByLabel("Through").fill("2026-12-31");
      await button(page, "Run").click();
      await expect(page.getByRole("cell", { name: "117,679.85" })).toBeVisible();
      await expect(page.locator("code")).toContainText("count(DISTINCT customer_id)");
      await inspect(page, "4-total");

      await button(page, "Correct revenue").click();
      await countOnlyDelivered(page, "What it says");
      await button(page, "Preview").click();
      await expect(affected(page, "Restated at once", "revenue")).toContainText("154,886.20 → 152,693.00 -1.4%");
      await expect(affected(page, "Restated at once", "revenue per buyer")).toContainText("986.54 → 972.57");
      const monthly = affected(page, "Out of use until reviewed", "Show monthly revenue");
      await expect(monthly).toContainText("2026-12");
      await expect(monthly).not.toContainText("2025-07");
      await expect(affected(page, "Past answers", "Revenue per buyer by month")).toContainText("→");
      await inspect(page, "5-preview");
      await page.getByRole("region", { name: "Past answers" }).scrollIntoViewIfNeeded();
      await inspect(page, "6-preview-end");
      await button(page, "Save").click();
      await expect(button(page, "Undo last change")).toBeVisible();
      await button(page, "Close").click();
      await expect(page.getByRole("cell", { name: "115,486.65" })).toBeVisible();
      await expect(page.getByRole("list", { name: "Metrics" })).toContainText("revenue v2");

      await page.goBack();
      await expect(lastTurn(page)).toContainText("This answer no longer stands");

      await page.goto("/#/memory");
      await page.getByRole("button", { name: /^Review/ }).click();
      const waiting = page.getByRole("region", { name: "What is the total revenue?" });
      await expect(waiting.locator("ins").last()).toContainText("delivered");
      await inspect(page, "7-review");
      await waiting.getByRole("button", { name: "Use the rewritten query" }).click();
      await expect(waiting).toBeHidden();
      await page.goto("/#/");
      await ask(page, "What is the total revenue?");
      await expect(lastTurn(page)).toContainText("Verified");
      await expect(lastTurn(page)).toContainText("152,693");
    });
  }

  test("a metric's answer is corrected from its definition", async ({ page }) => {
    await ask(page, "Revenue per buyer");
    await button(page, "This is wrong").click();
    await expect(page.getByLabel("What is true?")).toHaveValue(/Formula: revenue \/ buyers/);
    await expect(button(page, "Apply and answer again")).toBeDisabled();
    await page.getByLabel("Which rule does it correct?").selectOption("revenue");
    await countOnlyDelivered(page, "What is true?");
    await expect(affected(page, "Restated at once", "revenue per buyer")).toContainText("986.54 → 972.57");
    await inspect(page, "wrong");
    await button(page, "Apply and answer again").click();
    await expect(lastTurn(page)).toContainText("972.57");
    await expect(lastTurn(page).getByRole("list", { name: "Definitions used" })).toContainText(/revenue v2.*delivered/);
    await expect(page.getByRole("article").first()).toContainText(/revenue v1.*cancelled/);
  });

  test("typed words give way to a metric's definition only on request", async ({ page }) => {
    await ask(page, "What is the total revenue?");
    await button(page, "This is wrong").click();
    await button(page, "Say it in words").click();
    await page.getByLabel("What is true?").fill("Only what was delivered");
    await page.getByLabel("Which rule does it correct?").selectOption("revenue");
    await expect(page.getByLabel("What is true?")).toHaveValue("Only what was delivered");
    await button(page, "Start from the definition of “revenue”").click();
    await countOnlyDelivered(page, "What is true?");
    const total = affected(page, "Out of use until reviewed", "What is the total revenue?");
    await expect(total).toHaveText([/154,886.20 → 152,693.00/]);
  });
});

test.describe("on a database of one's own", () => {
  test.use({
    flags: ["--model", "none", "--db", "sales.csv"],
    files: { "sales.csv": "city,amount\n<b>Oslo</b>,10\nRome,5\n" },
  });

  test("metrics are loaded from a file, and a correction gives its patch", async ({ page, context, folder }) => {
    await page.getByRole("link", { name: "Metrics" }).click();
    await expect(page.getByText("No metrics yet")).toBeVisible();
    await inspect(page, "empty");
    mkdirSync(join(folder, "knowledge/business"), { recursive: true });
    writeFileSync(
      join(folder, "knowledge/business/metrics.yaml"),
      "metrics:\n  - name: takings\n    definition: All <i>money</i>.\n    table: sales\n    formula: sum(amount)\n",
    );
    const settings = [
      "--db",
      "sales.csv",
      "--home",
      folder,
      "--cache-dir",
      folder,
      "--model",
      "none",
      "--embedder",
      "none",
    ];
    execFileSync(RECALL, ["load", ...settings], { cwd: folder, stdio: "pipe" });
    await page.reload();
    await expect(page.getByText("All <i>money</i>")).toBeVisible();
    await pick(page, "takings").check();
    await expect(page.getByLabel("Time grain")).toBeDisabled();
    await page.getByLabel("Group by").selectOption("city");
    await button(page, "Run").click();
    await expect(page.getByRole("cell", { name: "<b>Oslo</b>" })).toBeVisible();

    await button(page, "Correct takings").click();
    await page.getByLabel("What it says").fill("All money. Formula: sum(amount). Table: sales. Filters: amount > 5");
    await button(page, "Preview").click();
    await expect(affected(page, "Restated at once", "takings")).toContainText("15 → 10");
    await expect(page.getByRole("region", { name: "Patch" })).toContainText("amount > 5");
    await inspect(page, "patch");
    await button(page, "Save").click();
    await expect(button(page, "Undo last change")).toBeVisible();
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await button(page, "Copy the patch").click();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/^\+.*amount > 5/m);
  });
});
