// Reads typed text as `signatura.cohort` reads a sheet of one row. Each function bears the name of
// the one that it follows, and `grammar` has that package's own patterns and tables.

function cellReader(grammar, texts) {
  const pattern = (name) => new RegExp(`^(?:${grammar.patterns[name]})$`);
  const [missing, stage, grade, plain] = ["missing", "stage", "grade", "plain"].map(pattern);
  const [either, grouped, ungrouped] = ["either", "grouped", "ungrouped"].map(pattern);
  const [yesNo, numerals] = [new Map(grammar.yes_no), new Map(grammar.numerals)];
  const translate = (text, table) => text.replace(/./gs, (c) => table[c.charCodeAt(0)] ?? c);

  const normalise = (text) =>
    translate(text.normalize("NFKC"), grammar.plain).toLowerCase().trim().replace(/\s+/g, " ");
  const isMissing = (text) => missing.test(normalise(text));
  const hasNoValue = (text) => pattern("no value").test(text);

  function stageOf(text) {
    const found = stage.exec(normalise(text));
    return found && [numerals.get(found[1]) ?? Number(found[1]), found[2] ?? ""];
  }

  function meaning(text) {
    const normalised = normalise(text);
    if (plain.test(normalised)) return String(Number(normalised));
    return stageOf(normalised)?.join("") ?? String(yesNo.get(normalised) ?? normalised);
  }

  // A text's entry among pairs, by its spelling if possible and else by its meaning.
  function lookup(entries, text) {
    const by = (form) => entries.findLast(([key]) => form(key) === form(text));
    return (by(normalise) ?? by(meaning))?.[1];
  }

  function usualMarks() {
    const count = (name) => texts.filter((text) => pattern(name).test(text)).length;
    const [points, commas] = [count("sure ."), count("sure ,")];
    if (points === commas) return [];
    const [mark, group] = points > commas ? ".," : ",.";
    return [mark, !Math.min(points, commas) && count(`grouped ${mark}`) ? group : undefined];
  }

  const [sheetMark, sheetGroup] = usualMarks();
  const typed = !texts.some((text) => text.includes(".") && either.test(text));

  // Whether the mark in `1,234` is a decimal mark. Undefined where nothing settles it.
  function isDecimal(mark) {
    if ((typed && mark === ".") || mark === grammar.decimal) return true;
    if (grammar.decimal) return mark === sheetMark ? undefined : false;
    if (mark === sheetGroup) return false;
    return mark === (sheetMark ?? ".") || undefined;
  }

  // Each of the following gives a `value`, or else the `problem` with the text.
  function readNumber(text) {
    const narrow = translate(text, grammar.narrow);
    const found = either.exec(narrow) ?? grouped.exec(narrow) ?? ungrouped.exec(narrow);
    const decimal = !either.test(narrow) || isDecimal(found.groups.mark);
    if (decimal === undefined)
      return { problem: "is unclear. Type 1234 for thousands, or 1,2340 for decimals" };
    const mark = decimal && found?.groups.mark;
    const value = Number(narrow.replace(/[., ]/g, (sign) => (sign === mark ? "." : "")));
    return found && Number.isFinite(value) ? { value } : { problem: "is not a number" };
  }

  function wordedNumber(text) {
    if (grade.test(normalise(text))) return undefined;
    const value = yesNo.get(normalise(text)) ?? stageOf(text)?.[0];
    return value === undefined ? undefined : { value };
  }

  function percent(text) {
    const bare = text.replace(/[%％]+$/, "").trimEnd();
    const { value } = readNumber(bare);
    if (value !== undefined && bare !== text) return { value: value / 100 };
    return typed && value <= 1 ? { value } : { problem: "is not a percentage such as 45%" };
  }

  function number(text, { type, range: [low, high] }) {
    if (isMissing(text)) return {};
    let read = type === "percent" ? percent(text) : readNumber(text);
    if (read.problem && type === "number") read = wordedNumber(text) ?? read;
    if (!(read.value < (low ?? NaN) || read.value > (high ?? NaN))) return read;
    const limits = [low === null ? "" : ` from ${low}`, high === null ? "" : ` up to ${high}`];
    return { problem: `is impossible: the study allows numbers${limits.join("")}` };
  }

  return { isMissing, hasNoValue, lookup, number };
}
