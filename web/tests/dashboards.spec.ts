import { expect, type Page } from "@playwright/test";
import { ask, atBothWidths, button, go, inspect, sql } from "./actions";
import { test } from "./servers";

const tile = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

async function pin(page: Page, question: string, isFirst = false) {
  await ask(page, question);
  await button(page, "Pin").click();
  if (isFirst) await page.getByLabel("New dashboard").fill("Weekly sales");
  await button(page, isFirst ? "Create and pin" : "Weekly sales").click();
  await expect(page.getByRole("dialog").getByRole("status")).toContainText("Pinned to Weekly sales");
  await page.keyboard.press("Escape");
}

atBothWidths(() => {
  test("answers are pinned, arranged, filtered and restated", async ({ page, model }) => {
    const [total, monthly, written] = [
      "What is the total revenue?",
      "Show monthly revenue as a line chart",
      "What did big orders bring?",
    ];
    model.replies = [
      sql("SELECT sum(total_amount) AS revenue FROM orders WHERE status NOT IN ('cancelled') AND total_amount > 100"),
    ];
    await pin(page, total, true);
    await pin(page, monthly);
    await pin(page, written);
    await go(page, "Dashboards");
    await page.getByRole("link", { name: /Weekly sales/ }).click();
    await expect(tile(page, total)).toContainText("154,886.20");

    await tile(page, total).getByRole("button", { name: "Rename the tile" }).click();
    await page.getByRole("textbox", { name: "Title" }).fill("Revenue");
    await page.keyboard.press("Enter");
    await tile(page, written).getByRole("button", { name: "Move earlier" }).click();
    const titles = page.getByRole("main").getByRole("heading", { level: 2 });
    await expect(titles).toHaveText(["Revenue", written, /monthly revenue/]);
    await page.getByRole("textbox", { name: "From" }).fill("2026-01-01");
    await button(page, "Apply").click();
    await expect(tile(page, "Revenue")).not.toContainText("154,886.20");
    await expect(tile(page, written)).toContainText("The period does not apply");
    await button(page, "Share").click();
    await expect(page.getByLabel("Link", { exact: true })).toHaveValue(/start=2026-01-01$/);
    await page.keyboard.press("Escape");
    await button(page, "Clear").click();

    await go(page, "Metrics");
    await button(page, "Correct revenue").click();
    await page
      .getByLabel("What it says")
      .fill("Formula: sum(total_amount) Table: orders Filters: status = 'delivered' Time: created_at");
    await page.getByLabel("Why?").fill("Finance counts on delivery");
    await button(page, "Preview").click();
    await button(page, "Save").click();
    await expect(button(page, "Undo last change")).toBeVisible();
    await page.keyboard.press("Escape");
    await go(page, "Dashboards");

    await expect(titles).toHaveText(["Revenue", written, /monthly revenue/]);
    const restated = tile(page, "Revenue").getByRole("region", { name: "Restated" });
    await expect(restated).toContainText(/154,886.20 → [\d,.]+.*ada changed revenue.*Finance counts on delivery/);
    await expect(tile(page, written)).toContainText("In review");
    await expect(tile(page, written).getByRole("cell")).toHaveCount(0);
    await inspect(page, "dashboard");
    await restated.getByRole("button", { name: "Mark as seen" }).click();
    await tile(page, written).getByRole("button", { name: "Remove the tile" }).click();
    await button(page, "Remove").click();
    await expect(titles).toHaveCount(2);
    await page.reload();
    await expect(titles).toHaveCount(2);
    await expect(restated).toBeHidden();
    await button(page, "Delete the dashboard").click();
    await button(page, "Delete").click();
    await expect(page.getByText("There are none yet")).toBeVisible();
  });
});
