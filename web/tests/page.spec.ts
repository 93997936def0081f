import { expect } from "@playwright/test";
import { ask, button, downloaded, inspect, lastTurn, sql } from "./actions";
import { test } from "./servers";

test("a correction in words is previewed, carries through, and changes the answer", async ({ page, model }) => {
  await ask(page, "What is the total revenue?");
  await expect(lastTurn(page)).toContainText("154,886.20");
  await expect(lastTurn(page)).toContainText("Verified");
  await button(page, "This is wrong").click();
  await page.keyboard.type("Revenue counts only delivered orders");
  await expect(page.getByRole("dialog")).toContainText("Show monthly revenue");
  model.replies = [
    sql("SELECT sum(amount) FROM orders"),
    sql("-- notes: 1\nSELECT count(*) AS revenue FROM orders WHERE status = 'delivered'"),
  ];
  await expect(button(page, "Apply and answer again")).toBeEnabled();
  await page.keyboard.press("Enter");
  await expect(lastTurn(page).getByRole("cell", { name: "1,295" })).toBeVisible();
  await expect(lastTurn(page)).toContainText("revenue v2");
  await lastTurn(page)
    .getByText(/7 steps in/)
    .click();
  await lastTurn(page).getByText("Write SQL").click();
  await expect(lastTurn(page).getByText(/Repair 1: .*amount/)).toBeVisible();

  await button(page, "This is right").click();
  await expect(page.getByText("This question now needs no model")).toBeVisible();
  await page.reload();
  await expect(page.getByRole("article").first()).toContainText("This answer no longer stands");
  await ask(page, "Total revenue");
  await expect(lastTurn(page)).toContainText("Verified");
  await expect(page.getByRole("article")).toHaveCount(3);

  await page.getByRole("link", { name: /Memory.*to review/ }).click();
  await page.getByRole("button", { name: /^revenue metric v2/ }).click();
  await expect(page.locator("ins")).toContainText("delivered");
  await button(page, "Undo last change").click();
  await expect(page.getByRole("dialog")).toContainText("It was undone.");
  await expect(button(page, "Undo last change")).toBeHidden();
});

test("the model drafts a correction that names no rule, and its looks are shown", async ({ page, model }) => {
  const check = { table: "orders", require: "status = 'delivered'" };
  model.replies = [
    `CORRECTION: ${JSON.stringify({ note: 1, text: "Money from delivered orders.", check })}`,
    "DESCRIBE: orders",
    sql("SELECT count(*) AS revenue FROM orders WHERE status = 'delivered'"),
  ];
  await ask(page, "What is the total revenue?");
  await button(page, "This is wrong").click();
  await page.getByLabel("What is true?").fill("Nur gelieferte Bestellungen zählen");
  await expect(page.getByRole("dialog")).toContainText("Corrects “revenue”");
  await expect(page.getByRole("dialog")).toContainText("status = 'delivered'");
  await button(page, "Apply and answer again").click();
  await expect(lastTurn(page).getByRole("cell", { name: "1,295" })).toBeVisible();
  await page.reload();
  await lastTurn(page)
    .getByText(/7 steps in/)
    .click();
  await lastTurn(page).getByText("Write SQL").click();
  await expect(lastTurn(page).getByText("Looking at orders")).toBeVisible();
});

test("a correction that the model passes over is pointed out", async ({ page, model }) => {
  model.replies = [sql("SELECT count(*) FROM tenants"), sql("SELECT count(id) FROM tenants")];
  await ask(page, "How many tenants?");
  await button(page, "This is wrong").click();
  await page.keyboard.type("Trial accounts are not tenants");
  await button(page, "Apply and answer again").click();
  await expect(lastTurn(page)).toContainText("the rows are the same as before");
});

test("chats are renamed, downloaded and deleted", async ({ page }) => {
  await ask(page, "How many orders are there?");
  await page.getByRole("link", { name: "How many orders are there?" }).focus();
  await button(page, "Rename").click();
  await page.getByLabel("Title").fill("Counts");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Counts" }).hover();
  expect(String(await downloaded(page, "Download as Markdown"))).toContain("| 1500 |");
  await button(page, "Delete").click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("Your chats will be kept here").first()).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("article")).toHaveCount(0);
});

test("text from the data stays text, in rows, charts and diagrams", async ({ page, model }) => {
  const hostile = "<img src=/x onerror=alert(1)> ![a](/x) & #1;";
  const requested: string[] = [];
  page.on("request", (request) => requested.push(new URL(request.url()).pathname));
  model.replies = [sql(`SELECT '${hostile}' AS from_state, status AS to_state, count(*) AS n FROM orders GROUP BY 2`)];
  await ask(page, "Show from states as a bar chart and a flowchart");
  await expect(page.getByRole("cell", { name: hostile })).toHaveCount(5);
  const source = await page.getByRole("img", { name: "Flowchart" }).getAttribute("src");
  expect(
    decodeURIComponent(source!)
      .replace(/<[^>]+>/g, "")
      .replace(/\s/g, ""),
  ).toContain("&lt;imgsrc=/xonerror=alert(1)&gt;");
  const blackShare = await page.getByRole("img", { name: "Flowchart" }).evaluate((image: HTMLImageElement) => {
    const canvas = new OffscreenCanvas(200, 200).getContext("2d")!;
    canvas.drawImage(image, 0, 0, 200, 200);
    return canvas.getImageData(0, 0, 200, 200).data.filter((value) => value < 10).length / 160_000;
  });
  expect(blackShare, "Shapes that lose their theme are drawn black").toBeLessThan(0.01);
  await page.locator(".mark-rect path").first().hover();
  await expect(page.locator("#vg-tooltip-element")).toContainText("<img");
  expect((await downloaded(page, "Download PNG")).subarray(1, 4).toString()).toBe("PNG");
  expect(requested).not.toContain("/x");
});

test("the first load is light, and the API's docs need nothing from elsewhere", async ({ page }) => {
  await expect(button(page, "Show monthly revenue as a line chart")).toBeVisible();
  const sizes = await page.evaluate(() =>
    performance.getEntriesByType("resource").map((entry) => (entry as PerformanceResourceTiming).encodedBodySize),
  );
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(250_000);
  await page.goto("/docs");
  await expect(page.getByText("/api/v1/agent/stream")).toBeVisible();
});

test.describe("with no model", () => {
  test.use({ flags: [] });

  test("a failed download is explained, and a key is taken instead", async ({ page, model }) => {
    await ask(page, "How many tenants?");
    await button(page, "Download the local model").click();
    await expect(page.getByRole("region", { name: "Set up a model" }).getByLabel("Warning")).toBeVisible();
    await page.getByLabel("Provider").selectOption("openai");
    await page.getByLabel("API key").fill("key");
    await button(page, "Use this key").click();
    await expect(lastTurn(page)).toContainText("A model is now set up");
    model.replies = [sql("SELECT count(*) FROM tenants")];
    await button(page, "Retry").click();
    await expect(lastTurn(page)).toContainText("Generated");
    await page.goto("/#/admin/model");
    await expect(page.getByText("is in use")).toBeVisible();
    await page.getByLabel("Provider").selectOption("openai");
    await page.getByLabel("API key").fill("another");
    await button(page, "Use this key").click();
    await expect(page.getByLabel("API key")).toHaveValue("");
  });

  for (const [colorScheme, width] of [
    ["light", 1280],
    ["dark", 1280],
    ["light", 390],
    ["dark", 390],
  ] as const) {
    test(`every screen is accessible and fits: ${colorScheme}, ${width} px`, async ({ page }) => {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      await page.setViewportSize({ width, height: 860 });
      const look = (name: string) => inspect(page, name);
      await expect(page.getByLabel("API key")).toBeVisible();
      await look("1-empty");
      await ask(page, "Show monthly revenue as a line chart");
      await look("2-chart");
      await page.getByText(/7 steps in/).click();
      await page.getByText("Search knowledge").click();
      await look("3-steps");
      await button(page, "This is wrong").click();
      await button(page, "Say it in words").click();
      await page.getByLabel("What is true?").fill("Revenue counts only delivered orders");
      await expect(button(page, "Apply and answer again")).toBeEnabled();
      await look("4-wrong");
      await button(page, "Apply and answer again").click();
      await expect(page.getByText("This question needs a model")).toBeVisible();
      await ask(page, "Map the journey of an order as a flowchart");
      await look("5-flow");
      await button(page, "Full screen").click();
      await button(page, "Zoom in").click();
      await look("6-zoom");
      await page.goto("/#/memory");
      await page.getByRole("button", { name: /^revenue metric/ }).waitFor();
      await look("7-memory");
      await page.getByRole("button", { name: /^revenue metric/ }).click();
      await look("8-note");
      await page.keyboard.press("Escape");
      await page.getByRole("button", { name: /^Review/ }).click();
      await look("9-review");
      await button(page, "Lineage").click();
      await page.getByLabel("Note", { exact: true }).selectOption("revenue");
      await expect(page.getByRole("region", { name: "Used by" })).toContainText("Show monthly revenue");
      await look("10-lineage");
      await page.goto("/#/schema");
      await page.getByRole("img", { name: "ER diagram" }).waitFor();
      await look("11-schema");
      await button(page, "orders").click();
      if (width < 768) await button(page, "Menu").click();
      await look("12-table");
    });
  }
});
