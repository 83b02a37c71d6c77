// The same script serves every model, which it reads as data; see expressions.py.
"use strict";

const element = (id) => document.getElementById(id);
const model = JSON.parse(element("model").textContent);

class Undefined extends Error {}
const defined = (holds, value) => {
  if (!holds) throw new Undefined();
  return value;
};
const expit = (x) => 1 / (1 + Math.exp(-x));
const clip = (x, low, high) => Math.min(Math.max(x, low), high);

const OPERATIONS = {
  Add: (a, b) => a + b,
  Sub: (a, b) => a - b,
  Mult: (a, b) => a * b,
  Div: (a, b) => a / b,
  Pow: (a, b) => a ** b,
  USub: (a) => -a,
  UAdd: (a) => a,
  Not: (a) => +(a === 0),
  And: (...all) => +all.every((a) => a !== 0),
  Or: (...all) => +all.some((a) => a !== 0),
  Lt: (a, b) => +(a < b),
  LtE: (a, b) => +(a <= b),
  Gt: (a, b) => +(a > b),
  GtE: (a, b) => +(a >= b),
  Eq: (a, b) => +(a === b),
  NotEq: (a, b) => +(a !== b),
  abs: Math.abs,
  ceiling: Math.ceil,
  exp: Math.exp,
  floor: Math.floor,
  log: Math.log,
  log10: Math.log10,
  log1p: Math.log1p,
  log2: Math.log2,
  pmax: Math.max,
  pmin: Math.min,
  sqrt: Math.sqrt,
  round: (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)), // To even, as R.
  ifelse: (test, yes, no) => (test !== 0 ? yes : no),
  lookup: (code, table) => table[code],
  match: (x, ...levels) => defined(levels.includes(x), levels.indexOf(x)),
  cut(x, right, ...edges) {
    const code = edges.filter((edge) => (right ? edge < x : edge <= x)).length - 1;
    return defined(code >= 0 && code < edges.length - 1, code);
  },
  powers: (x, degree) => Array.from({ length: degree }, (_, k) => x ** (k + 1)),
  orthogonal(x, centres, norms) {
    const p = [1];
    centres.forEach((centre, k) => {
      p.push((x - centre) * p[k] - (k ? (norms[k] / norms[k - 1]) * p[k - 1] : 0));
    });
    return p.map((value, k) => value / Math.sqrt(norms[k])).slice(1);
  },
  spline(x, knots, pieces) {
    const { middle, half, columns } = pieces[knots.filter((knot) => knot <= x).length];
    return columns.map((powers) => powers.reduce((sum, c) => sum * ((x - middle) / half) + c, 0));
  },
};

function evaluate(node, columns) {
  if (!Array.isArray(node)) return node.data ?? node;
  const [name, ...rest] = node;
  if (name === "column") return columns[rest[0]];
  return OPERATIONS[name](...rest.map((each) => evaluate(each, columns)));
}

// Returns a function from the number of one of the variable's columns to its value.
function columnsOf(variable, columns) {
  try {
    const values = [evaluate(variable.node, columns)].flat();
    defined(values.every(Number.isFinite));
    return variable.factor ? (k) => +(k === values[0]) : (k) => values[k];
  } catch (error) {
    throw error instanceof Undefined ? new Undefined(variable.label) : error;
  }
}

function recalibrated(score) {
  const { platt, isotonic } = model;
  if (platt) {
    const logOdds = clip(Math.log(score / (1 - score)), platt.lowest, platt.highest);
    return expit(platt.intercept + platt.slope * logOdds);
  }
  if (!isotonic) return score;
  const { scores, risks } = isotonic;
  const k = scores.findIndex((knot) => knot > score);
  if (k <= 0) return risks.at(k);
  const share = (score - scores[k - 1]) / (scores[k] - scores[k - 1]);
  return risks[k - 1] + share * (risks[k] - risks[k - 1]);
}

const LINKS = {
  logit: (x) => recalibrated(expit(x)),
  identity: (x) => x,
  cloglog: (x) => -Math.expm1(-Math.exp(x)),
  ordinal(x) {
    const upTo = [0, ...model.thresholds.map((threshold) => expit(threshold - x)), 1];
    return model.levels.map((_, k) => upTo[k + 1] - upTo[k]);
  },
};

function prediction(entries) {
  const columns = model.columns.map((read) => {
    const entry = entries[read?.field];
    return read?.indicator ? +(entry.state === "absent") : entry?.value;
  });
  const variables = model.variables.map((variable) => columnsOf(variable, columns));
  let predictor = model.intercept;
  for (const [slope, parts] of model.terms) {
    predictor += slope * parts.reduce((product, [i, k]) => product * variables[i](k), 1);
  }
  if (!Number.isFinite(predictor)) throw new Undefined("the model");
  return LINKS[model.link](predictor);
}

function entryOf(field, text, absent) {
  if (absent) return { state: "absent", value: field.fill };
  if (!text) return { state: "empty" };
  if (field.options.length) return { state: "given", value: Number(text) };
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    const flag = `Write ${text.replace(",", "")} or ${text.replace(",", ".")}.`;
    return { state: "invalid", flag };
  }
  const value = Number(text.replace(",", "."));
  if (!/^[\d.,eE+-]+$/.test(text) || !Number.isFinite(value)) {
    return { state: "invalid", flag: "Enter a number, such as 12.5." };
  }
  const refusal = field.refusals.find(({ below, above }) => value < below || value > above);
  if (refusal) return { state: "invalid", flag: refusal.reason };
  if (field.range && (value < field.range[0] || value > field.range[1])) {
    return { state: "outside", value, flag: "Outside the training range. Check the value and its unit." };
  }
  return { state: "given", value };
}

function percent(risk) {
  if (risk < 0.001) return "Below 0.1%";
  return risk > 0.999 ? "Above 99.9%" : `${(100 * risk).toFixed(1)}%`;
}

function written(found) {
  if (model.link === "identity") return `${Number(found.toPrecision(3))}`;
  if (model.link !== "ordinal") return percent(found);
  return model.levels.map((level, k) => `${level}: ${percent(found[k])}`).join(", ");
}

function update() {
  const entries = model.fields.map((field, i) => {
    const input = element(`field-${i}`);
    input.disabled = Boolean(element(`absent-${i}`)?.checked);
    const text = input.value.trim().replace("\u2212", "-"); // A minus sign, as pasted from a paper.
    const entry = entryOf(field, text, input.disabled);
    input.setAttribute("aria-invalid", entry.state === "invalid");
    element(`flag-${i}`).textContent = entry.flag ?? "";
    return entry;
  });
  const listed = (state, lead) => {
    const names = model.fields.filter((_, i) => entries[i].state === state).map((f) => f.label);
    const rest = names.length > 3 ? ` and ${names.length - 3} more` : "";
    return names.length ? `${lead}: ${names.slice(0, 3).join(", ")}${rest}. ` : "";
  };
  let risk = null;
  let needed = listed("invalid", "No estimate until you correct") + listed("empty", "Still to enter");
  try {
    if (!needed) risk = prediction(entries);
  } catch (error) {
    if (!(error instanceof Undefined)) throw error;
    needed = `No estimate: ${error.message} is undefined for these values.`;
  }
  element("risk").value = risk ?? "";
  element("risk").textContent = risk === null ? "" : written(risk);
  element("needed").textContent = needed || listed("absent", "Taken as typical of the training patients");
  element("caution").textContent = listed("outside", "Unreliable, as outside the training range");
}

const form = document.forms[0];
form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(update)); // The fields are cleared after the event.
window.addEventListener("pageshow", update);
update();
