import { expect } from "@playwright/test";
import { ask, atBothWidths, button, downloaded, go, lastTurn, sidebar, sql } from "./actions";
import { test } from "./servers";

atBothWidths(() => {
  test("an edit is a new answer that lasts, and long results keep their rows, order and text", async ({ page }) => {
    await ask(page, "How many orders are there?");
    await button(page, "Edit SQL").click();
    await page.getByLabel("SQL", { exact: true }).fill("SELECT nope FROM orders");
    await button(page, "Run").click();
    await expect(page.getByRole("alert")).toContainText("nope");
    await expect(page.getByRole("alert")).toBeInViewport();
    const long = "a long remark ".repeat(12) + "ends here";
    await page
      .getByLabel("SQL", { exact: true })
      .fill(`SELECT id, '${long}' AS remark FROM orders ORDER BY id LIMIT 300`);
    await page.keyboard.press("Control+Enter");
    await expect(lastTurn(page).getByText("Edited", { exact: true })).toBeVisible();

    await page.reload();
    await expect(page.getByRole("article")).toHaveCount(2);
    await expect(lastTurn(page).getByText("300 rows", { exact: true }).last()).toBeVisible();
    await button(page, "id").click();
    await button(page, "id").click();
    const lines = String(await downloaded(page, "CSV"))
      .trim()
      .split("\r\n");
    expect([lines.length, lines[1]!.split(",")[0]]).toEqual([301, "300"]);
    const cell = page.getByRole("button", { name: long }).first();
    await cell.click();
    expect(await cell.evaluate((each) => each.scrollWidth <= each.clientWidth)).toBe(true);
    await button(page, "This is right").click();
    await ask(page, "How many orders are there?");
    await expect(lastTurn(page)).toContainText("LIMIT 300");
  });

  test("stop, retry, a follow-up, a double click and a draft do what they seem to", async ({ page, model }) => {
    await ask(page, "How many orders are there?");
    model.replies = [null, sql("SELECT count(*) FROM tenants"), null];
    await page.getByLabel("Your question").fill("How many tenants?");
    await button(page, "Send").dblclick();
    await expect.poll(() => model.replies.length).toBe(2);
    expect(model.abandoned).toBe(0);
    await button(page, "Stop").click();
    await expect.poll(() => model.abandoned).toBe(1);
    await button(page, "Retry").click();
    await expect(lastTurn(page).getByRole("cell", { name: "2" })).toBeVisible();
    await page.getByLabel("Your question").fill("half a thought");
    await page.reload();
    await expect(page.getByRole("article")).toHaveCount(2);
    await go(page, "New chat");
    await expect(page.getByLabel("Your question")).toHaveValue("");

    await page.getByLabel("Your question").fill("How many products?");
    await page.keyboard.press("Enter");
    await expect.poll(() => model.replies.length).toBe(0);
    const entry = (await sidebar(page)).getByRole("listitem").first();
    await entry.getByRole("button", { name: "Rename" }).click();
    await page.getByLabel("Title").fill(" ");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("alert")).toContainText("must not be blank");
    await page.getByLabel("Title").fill("Products");
    await page.keyboard.press("Enter");
    await expect(entry.getByRole("link")).toHaveText("Products");
    await entry.getByRole("button", { name: "Delete" }).click();
    await page.getByRole("dialog", { name: "Delete this chat?" }).getByRole("button", { name: "Delete" }).click();
    await expect.poll(() => model.abandoned).toBe(2);
    await expect((await sidebar(page)).getByRole("listitem")).toHaveCount(1);
    await go(page, "How many orders are there?");
    await expect(page.getByLabel("Your question")).toHaveValue("half a thought");
  });

  test("a correction reaches another tab, a failed load is retried, and Back leaves full screen", async ({ page }) => {
    await ask(page, "Show monthly revenue as a line chart");
    await button(page, "Full screen").click();
    await page.goBack();
    await expect(page.getByRole("dialog")).toBeHidden();
    await expect(lastTurn(page)).toContainText("Verified");

    const other = await page.context().newPage();
    await other.setViewportSize(page.viewportSize()!);
    await other.route("**/history", (route) => route.abort(), { times: 1 });
    await other.goto(page.url());
    await other.getByRole("alert").getByRole("button", { name: "Retry" }).click();
    await expect(lastTurn(other)).toContainText("Verified");

    await go(page, "Memory");
    await page.getByLabel("Search the memory").fill("reven");
    await page.getByRole("button", { name: /^revenue metric/ }).click();
    await button(page, "Forget").click();
    await expect(page.getByRole("dialog", { name: /^Forget/ })).toContainText("It is used by");
    await button(page, "Forget").click();
    await expect(lastTurn(other)).toContainText("no longer stands", { timeout: 5000 });
    await page.keyboard.press("Escape");
    await button(page, "Forgotten").click();
    await button(page, "Restore").click();
    await expect(lastTurn(other)).toContainText("Verified", { timeout: 5000 });
  });
});

test("a cached answer that is edited is shown as taught", async ({ page, model }) => {
  model.replies = [sql("SELECT count(*) FROM tenants")];
  await ask(page, "How many tenants?");
  const { notes } = await (await page.request.get("/api/v1/memory")).json();
  const cached = notes.filter((note: { kind: string }) => note.kind === "example");
  await page.route("**/memory/forgotten", (route) => route.fulfill({ json: { notes: cached } }));
  await go(page, "Memory");
  await button(page, "Forgotten").click();
  await page.getByRole("button", { name: /^How many tenants/ }).click();
  await button(page, "Edit").click();
  await page.getByLabel("Query").fill("SELECT count(id) FROM tenants");
  await button(page, "Save").click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toContainText("count(id)");
  await expect(page.getByRole("alert")).toBeHidden();
});
