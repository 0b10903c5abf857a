// What an evaluation's figures stand on: the threshold at which errors were counted, and the rows' weights.

import { positiveOf, rule } from "./threshold.js";

/** Held-out rows are scored before there is any threshold, though early releases did not record that. */
export const heldOutOf = ({ classes, metrics: { held_out: heldOut, trusted_rows: kept } }) => ({
  ...(heldOut ?? { rows: kept.rows, metrics: kept.robust }),
  threshold: classes?.length === 2 ? 0.5 : null,
});

export const basis = (model, evaluation) =>
  [model.classes && errors(model, evaluation), weights(model.spec, evaluation)].filter(Boolean).join(" ");

function errors(model, evaluation) {
  const { classes } = model;
  const counted = { classes, positive_class: evaluation.positive_class, threshold: evaluation.threshold };
  if (classes.length === 2 && counted.threshold == null) return "The threshold of these figures was not recorded.";
  const isEven = ({ threshold }) => threshold == null || (classes.length === 2 && threshold === 0.5);
  const isCurrent = isEven(counted)
    ? isEven(model)
    : counted.threshold === model.threshold && positiveOf(counted) === positiveOf(model);
  const now = isCurrent ? "" : `, though this version now predicts ${rule(model)}`;
  return `Errors are those of predicting ${isEven(counted) && classes.length === 2 ? "the likelier class (threshold 0.5)" : rule(counted)}${now}.`;
}

function weights({ weight_column: column, class_weight: byClass }, evaluation) {
  const apart = byClass ? " Class weights play no part here." : "";
  if (!(evaluation.weighted ?? column)) return `Every row counts the same.${apart}`;
  return `Figures are weighted ${column ? `by \`${column}\`` : "to stand for the whole table"}; counts of rows are not.${apart}`;
}
