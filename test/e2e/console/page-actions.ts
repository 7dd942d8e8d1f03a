/** Playwright helpers for the console. A `scope` is a page or a locator. */

export const clickButton = (scope, name) =>
  scope.getByRole('button', { name, exact: true }).click();

export const clickLink = (scope, name) =>
  scope.getByRole('link', { name, exact: true }).first().click();

export const getRegion = (page, name) => page.getByRole('region', { name, exact: true });

export const waitForHeading = (page, name) =>
  page.getByRole('heading', { name, level: 1 }).waitFor();

/** @param valuesByLabel The text to enter, by the exact label of each field. */
export async function fillFields(scope, valuesByLabel) {
  for (const [label, value] of Object.entries(valuesByLabel))
    await scope.getByLabel(label, { exact: true }).first().fill(value);
}

/** Waits until the field `label` is marked invalid. @returns Its validation message. */
export function getFieldError(scope, label) {
  const field = scope.getByLabel(label, { exact: true }).and(scope.locator('[aria-invalid=true]'));
  return field.evaluate(
    (input) =>
      input.ownerDocument.getElementById(input.getAttribute('aria-describedby')).textContent,
  );
}
