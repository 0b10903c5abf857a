// What a job will make of each column, under the settings so far.

export const ROLES = { target: "target", id_column: "id", group_column: "group", weight_column: "weight" };

/** The columns that have another job than to be learned from. */
export const roles = (spec) => Object.keys(ROLES).map((setting) => spec[setting]);

const isStated = ({ name }, spec) => Object.hasOwn(spec.column_types, name);

export const typeOf = (column, spec) => (isStated(column, spec) ? spec.column_types[column.name] : column.type);

/** Training leaves an id out, unless its type is stated or it is the time column. */
export function isLearnedFrom(column, spec) {
  if (column.isEmpty || [...roles(spec), ...spec.ignore].includes(column.name)) return false;
  return !column.isId || isStated(column, spec) || column.name === spec.time_column;
}

/** Why the target is unlikely to be the one that was meant, if it is. */
export function doubtAboutTarget({ columns }, spec) {
  const column = columns.find(({ name }) => name === spec.target);
  if (column?.isId) return `\`${column.name}\` looks like an id: it names rows, and no other column explains it.`;
  if (column && typeOf(column, spec) === "date")
    return `\`${column.name}\` holds dates. Each date would be a class of its own, with no earlier or later.`;
  return null;
}
