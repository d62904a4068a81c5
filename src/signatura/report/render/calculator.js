// A model has `constant`, `fields`, `slope`, `offsets`, `regression`, `cuts` and `groups`. A field
// adds `slope` times its number, or the entry of its `levels`, or `if_missing`, to the score.

const RISK = {
  logistic: (x) => 1 / (1 + Math.exp(-x)),
  cox: (x) => -Math.expm1(-Math.exp(x)),
};
// A cut is often a training patient's own score, and rounding must not lift her above it.
const ROUNDING = 1e-10;

function contribution(field, control, flags, imputed) {
  const typed = control.value.normalize("NFKC").trim().replace("−", "-");
  if (typed === "") {
    if (field.if_missing === null) flags.push(`${field.label} is needed.`);
    else imputed.push(field.label);
    return field.if_missing ?? NaN;
  }
  if (field.levels.length) return field.levels[control.selectedIndex - 1][1];
  if (/^[1-9]\d{0,2},\d{3}$/.test(typed)) {
    flags.push(`${field.label}: is the comma a decimal mark? Use a point, or no mark.`);
    return NaN;
  }
  const value = Number(typed.replace(",", "."));
  if (!Number.isFinite(value)) flags.push(`${field.label} is not a number.`);
  else if (value < field.low - ROUNDING || value > field.high + ROUNDING)
    flags.push(`${field.label} is outside the training range of ${field.range}.`);
  return field.slope * value;
}

function calculate(form, model) {
  const controls = [...form.querySelectorAll("input, select")];
  const [flags, imputed] = [[], []];
  let score = NaN;
  if (controls.some((control) => control.value.trim() !== "")) {
    const parts = model.fields.map((field, n) => contribution(field, controls[n], flags, imputed));
    score = parts.reduce((sum, part) => sum + part, model.constant);
  }
  if (imputed.length) flags.push(`Imputed: ${imputed.join(", ")}.`);
  const group = model.cuts.filter((cut) => score > cut + ROUNDING).length;
  const risks = model.offsets.map((offset) => RISK[model.regression](model.slope * score + offset));
  const shown = [
    [score, score.toFixed(3).replace("-", "−")],
    ...risks.map((risk) => [risk, `${(100 * risk).toFixed(1)}%`]),
    [group, model.groups[group]],
  ];
  form.querySelectorAll("output").forEach((output, place) => {
    [output.dataset.value, output.value] = Number.isFinite(score) ? shown[place] : ["", "–"];
  });
  form.querySelector(".flags").textContent = flags.join(" ") || model.note;
}

for (const form of document.querySelectorAll("form[data-model]")) {
  const model = JSON.parse(form.dataset.model);
  form.addEventListener("input", () => calculate(form, model));
  form.addEventListener("submit", (event) => event.preventDefault());
  calculate(form, model);
}
