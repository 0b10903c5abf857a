// The settings that are chosen from a fixed list: each value and its text. The first is the service's default.

const AUTOMATIC = ["auto", "Automatic"];
const UNSET = [null, "Automatic"];

export const OPTIONS = {
  threat: [
    ["accidents", "Accidents"],
    ["adversary", "An adversary"],
  ],
  labels: [
    ["outcomes", "What happened"],
    ["annotations", "Someone's judgement"],
  ],
  task: [AUTOMATIC, ["classification", "Predict a class"], ["regression", "Predict a number"]],
  hypothesis: [
    AUTOMATIC,
    ["linear", "Linear"],
    ["polynomial", "Polynomial"],
    ["intersection", "Intersection of halfspaces"],
    ["trees", "Trees"],
    ["network", "Network"],
  ],
  loss: [
    AUTOMATIC,
    ["logistic", "Logistic, for classes"],
    ["squared", "Squared, for the mean"],
    ["huber", "Huber, for the median"],
  ],
  filter: [
    [true, "Yes"],
    [false, "No, trust every row"],
  ],
  decimal: [UNSET, [".", "Point, as in 1.5"], [",", "Comma, as in 1,5"]],
  day_first: [UNSET, [true, "Day first"], [false, "Month first"]],
};
