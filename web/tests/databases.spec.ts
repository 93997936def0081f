import { expect } from "@playwright/test";
import { ask, button, inspect, lastTurn, sql } from "./actions";
import { test } from "./servers";

test.use({
  command: ["serve", "--db", "shop=demo", "--db", "plan=targets.csv"],
  files: { "targets.csv": "status,goal\ndelivered,2000\nshipped,100\n" },
});

test("a question spans two databases, and one can be picked", async ({ page, model }) => {
  model.replies.push(
    [
      sql("-- title: sold\n-- database: shop\nSELECT status, count(*) AS n FROM orders GROUP BY 1"),
      sql("-- title: goals\n-- database: plan\nSELECT status, goal FROM targets"),
      sql("-- title: gap\nSELECT status, goal - n AS gap FROM sold JOIN goals USING (status)"),
    ].join("\n"),
  );
  await ask(page, "How far are we from the goals?");
  for (const badge of ["shop", "plan", "Joined"])
    await expect(lastTurn(page).getByText(badge, { exact: true })).toBeVisible();
  await inspect(page, "spanning");

  await page.getByRole("link", { name: "Schema" }).click();
  await expect(button(page, "orders")).toBeVisible();
  await page.getByRole("combobox", { name: "Database" }).selectOption("plan");
  await expect(button(page, "targets")).toBeVisible();
  await expect(button(page, "orders")).toBeHidden();
});
