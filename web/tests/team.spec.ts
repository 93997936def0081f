import AxeBuilder from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { button } from "./actions";
import { RECALL, test } from "./servers";

async function signIn(page: Page, key: string) {
  await page.getByLabel("Your key").fill(key);
  await page.keyboard.press("Enter");
}

test("a reader signs in and reports an answer, and an editor accepts it", async ({ page, folder }) => {
  const keys = (...words: string[]) =>
    String(execFileSync(RECALL, ["keys", ...words, "--home", folder], { stdio: "pipe" }));
  const [reader, editor] = [keys("create", "rae"), keys("create", "eli", "--role", "editor")];
  await page.reload();
  await signIn(page, "rk_wrong");
  await expect(page.getByRole("alert")).toContainText("not known");
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await page.screenshot({ path: "test-results/sign-in.png" });

  await signIn(page, reader);
  await page.getByLabel("Your question").fill("What is the total revenue?");
  await page.keyboard.press("Enter");
  await button(page, "This is wrong").click();
  await page.keyboard.type("Revenue counts only delivered orders");
  await button(page, "Send to an editor").click();
  await expect(page.getByRole("status").last()).toContainText("Sent to an editor");
  await page.screenshot({ path: "test-results/reader.png" });
  await page.getByRole("link", { name: "Metrics" }).click();
  await expect(page.getByRole("checkbox", { name: "buyers" })).toBeEnabled();
  await expect(button(page, "Correct buyers")).toBeHidden();
  await button(page, "Sign out").click();

  await signIn(page, editor);
  await expect(page.getByText("Your chats will be kept here").first()).toBeVisible();
  await page.getByRole("link", { name: /Memory.*1 to review/ }).click();
  await button(page, "Review (1)").click();
  await expect(page.getByText("rae says that")).toContainText("only delivered orders");
  await page.screenshot({ path: "test-results/feedback.png" });
  await expect(page.getByText("“revenue” now says")).toBeVisible();
  await button(page, "Replace the rule").click();
  await button(page, "Notes").click();
  await expect(page.getByRole("button", { name: /^revenue metric v2/ })).toBeVisible();

  keys("revoke", "eli");
  await page.getByRole("link", { name: "Schema" }).click();
  await expect(page.getByText("Your key no longer works")).toBeVisible();
});
