// What a form asks for each kind of rule. A field is its name in the rule, its label, and its control in `fields.js`.

const COLUMN = ["column", "Column", "column"];
const ACTION = ["action", "A row that breaks it", "action"];

export const ACTIONS = [
  ["", "Is only named"],
  ["blank", "Has these cells made blank"],
  ["set_aside", "Is set aside"],
];

export const RULE_KINDS = {
  range: {
    title: "Limits",
    note: "Any other value is made blank. Either end may be left empty.",
    fields: [COLUMN, ["min", "At least", "end"], ["max", "At most", "end"]],
  },
  missing: {
    title: "Values that mean missing",
    note: "These values are made blank.",
    fields: [COLUMN, ["values", "Values", "values"]],
  },
  allowed: {
    title: "Allowed values",
    note: "Any other value is made blank.",
    fields: [COLUMN, ["values", "Values", "values"]],
  },
  map: {
    title: "Spellings",
    note: "Each value as written is read as the one that it means.",
    fields: [COLUMN, ["values", "Spellings", "spellings"]],
  },
  scale: {
    title: "Another unit",
    note: "Numbers between the two ends are multiplied. Either end may be left empty.",
    fields: [
      COLUMN,
      ["factor", "Multiply by", "factor"],
      ["min", "From", "number"],
      ["max", "To", "number"],
      ["decimals", "Decimals to keep", "number"],
    ],
  },
  order: {
    title: "Columns in order",
    note: "In each row, these numbers or dates do not decrease.",
    fields: [["columns", "Columns, the least first", "columns"], ACTION],
  },
  sum: {
    title: "Columns that add up",
    note: "In each row, the parts add up to the total.",
    fields: [
      ["columns", "Parts", "columns"],
      ["total", "Total", "column"],
      ["tolerance", "Tolerance", "number"],
      ACTION,
    ],
  },
  determines: {
    title: "One column decides another",
    note: "Each value of the first goes with one of the second: the one that most rows have.",
    fields: [["columns", "Columns", "pair"]],
  },
  swap: {
    title: "Swapped columns",
    note: "Where both numbers are within these ends, they change places.",
    fields: [
      ["columns", "Columns", "pair"],
      ["first", "The first is", "span"],
      ["second", "The second is", "span"],
    ],
  },
  trigger: {
    title: "Planted rows",
    note: "A row that has all of these is set aside, and flagged in screening.",
    fields: [
      ["values", "Cells", "byColumn"],
      ["words", "Words in text", "byColumn"],
    ],
  },
  keep: {
    title: "A column that is right",
    note: "No detector may change this column.",
    fields: [COLUMN],
  },
};
