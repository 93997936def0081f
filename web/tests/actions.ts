import AxeBuilder from "@axe-core/playwright";
import { expect, type Page, test } from "@playwright/test";
import { readFileSync } from "node:fs";

export const sql = (query: string) => "```sql\n" + query + "\n```";
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last();
export const lastTurn = (page: Page) => page.getByRole("article").last();

export async function ask(page: Page, question: string) {
  await page.getByLabel("Your question").fill(question);
  await page.keyboard.press("Enter");
  await expect(
    page.getByRole("article", { name: question }).last().getByRole("button", { name: "Retry" }),
  ).toBeVisible();
}

/** Keeps a screenshot, and checks that the screen is accessible and fits. */
export async function inspect(page: Page, name: string) {
  await expect(page.locator("figure .lucide-loader-circle")).toHaveCount(0);
  await page.waitForTimeout(300); // Colours are in transition.
  await page.screenshot({ path: test.info().outputPath(`${name}.png`) });
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect.soft(serious.map(({ id, nodes }) => `${name}: ${id} ${nodes[0]?.html.slice(0, 200)}`)).toEqual([]);
  expect
    .soft(
      await page.evaluate(() =>
        [...document.querySelectorAll("html, main > div, dialog[open] > div")].some(
          (each) => each.scrollWidth > each.clientWidth,
        ),
      ),
    )
    .toBe(false);
}

/** The sidebar, which on a phone is behind the menu. */
export async function sidebar(page: Page) {
  const isShut = page.viewportSize()!.width < 768 && !(await page.getByRole("dialog", { name: "Menu" }).isVisible());
  if (isShut) await button(page, "Menu").click();
  return page.getByRole("navigation");
}

export const go = async (page: Page, name: string | RegExp) =>
  (await sidebar(page)).getByRole("link", { name }).click();

export async function downloaded(page: Page, name: string) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return readFileSync(await file.path());
}

export async function signIn(page: Page, key: string) {
  await page.getByLabel("Your key").fill(key);
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Your key")).toBeHidden();
}

/** Declares the same tests for a desktop and for a phone. */
export function atBothWidths(declare: () => void) {
  for (const width of [1280, 390])
    test.describe(`${width} px`, () => {
      test.use({ viewport: { width, height: 860 }, hasTouch: width < 768 });
      declare();
    });
}
