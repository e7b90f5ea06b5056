"use strict";
// Lets a reader answer a chapter's quiz. grader/quizzes/chapter.py writes what this reads.

/** What a typed number can mean. "1,250" has two meanings, and "twelve" has none. */
function readings(typed) {
  const text = typed
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .replace(/[⁰¹²³⁴-⁹]/g, "^") // or the next step would read 2³ as 23
    .normalize("NFKC")
    .replace(/[−‐-―]/g, "-")
    .replace(/[⁄∕÷]/g, "/")
    .replace(/[。·]/g, ".")
    .replace(/^\s*[=≈~]|(?<=\d)\.\s*$/g, "")
    .trim();
  if (text.endsWith("%")) return readings(text.slice(0, -1)).flatMap((n) => [n, n / 100]);
  const [, sign, rest] = text.match(/^([-+]?)\s*(.*)$/s);
  const fraction = rest.match(/^(?:(\d+)\s+(?=\d{1,2}\s*\/))?([^/]+)\/([^/]+)$/);
  const values = fraction
    ? unsigned(fraction[2]).flatMap((a) => unsigned(fraction[3]).map((b) => +(fraction[1] ?? 0) + a / b))
    : unsigned(rest);
  return values.filter(Number.isFinite).map((value) => (sign === "-" ? -value : value));
}

function unsigned(typed) {
  const text = typed.trim().replace(/\s*([.,])\s*/g, "$1");
  const found = [];
  if (/^(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text)) found.push(Number(text.replace(",", ".")));
  const grouped = text.match(/^([1-9]\d{0,2}([\s.,'’_])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/);
  if (grouped) found.push(Number(`${grouped[1].replace(/\D/g, "")}.${grouped[3] ?? 0}`));
  return found;
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** A copy of an explanation in the fold, without the letter or number in front of it. */
function explanation(source) {
  const copy = source.cloneNode(true);
  copy.querySelector("strong").remove();
  copy.normalize();
  if (copy.firstChild instanceof Text) copy.firstChild.data = copy.firstChild.data.replace(/^[:：]/, "");
  return [...copy.childNodes];
}

/** Makes the list into radio buttons. Returns a function that judges the choice. */
function offerOptions(form, list, fold, stem) {
  const group = make("div", { role: "radiogroup" });
  group.setAttribute("aria-labelledby", stem.id);
  const letters = [...list.children].map((item) => {
    const value = item.querySelector("strong").textContent[0];
    const input = make("input", { type: "radio", name: "answer", value });
    group.append(make("label", {}, input, ...item.childNodes));
    return value;
  });
  list.remove();
  form.append(group, make("div", { className: "controls" }));
  const wrong = letters.filter((letter) => letter !== fold.dataset.answer);
  return () => {
    const { value } = form.elements.answer;
    if (!value) return { words: WORDS.quiz.choose_one };
    return { isRight: value === fold.dataset.answer, mistake: wrong.indexOf(value) };
  };
}

/** Adds a field for a number. Returns a function that judges it. */
function offerField(form, fold, stem) {
  // Not `inputmode="decimal"`, whose keyboard on an iPhone has no minus sign.
  const input = make("input", { type: "text", name: "answer", autocomplete: "off", spellcheck: false });
  input.setAttribute("aria-describedby", stem.id);
  form.append(make("div", { className: "controls" }, make("label", {}, WORDS.quiz.your_answer, input)));
  const [answer, tolerance] = [Number(fold.dataset.answer), Number(fold.dataset.tolerance)];
  return () => {
    const numbers = readings(input.value);
    if (!numbers.length) return { words: WORDS.quiz.not_a_number };
    const fits = (value, room = tolerance) => numbers.some((n) => Math.abs(n - value) <= room + 1e-9);
    const mistake = fold.dataset.mistakes.split(" ").findIndex((value) => fits(Number(value)));
    const words = fits(answer, 3 * tolerance) ? WORDS.quiz.nearly : WORDS.quiz.unknown;
    return { isRight: fits(answer), mistake, words };
  };
}

function offerQuestion(fold, number, onAnswer) {
  const list = "tolerance" in fold.dataset ? null : fold.previousElementSibling;
  const stem = (list ?? fold).previousElementSibling;
  const form = make("form", { className: "question" }, stem);
  stem.id = `quiz-question-${number}`;
  fold.before(form);
  const judge = list ? offerOptions(form, list, fold, stem) : offerField(form, fold, stem);
  const button = make("button", { ariaLabel: filled(WORDS.quiz.check_question, { number }) }, WORDS.quiz.check);
  const feedback = make("p", { className: "feedback", role: "status" });
  form.querySelector(".controls").append(button);
  form.append(feedback);
  const say = (verdict, ...parts) => {
    form.dataset.verdict = verdict;
    feedback.replaceChildren(...parts);
  };
  form.addEventListener("input", () => say(""));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { isRight, mistake, words } = judge();
    if (isRight === undefined) return say("", words);
    const source = isRight ? fold.querySelector("p") : fold.querySelectorAll("li > p")[mistake];
    const verdict = isRight ? "right" : "wrong";
    const space = form.matches(":lang(zh)") ? "" : " ";
    say(verdict, make("strong", {}, WORDS.quiz[verdict]), space, ...(source ? explanation(source) : [words]));
    onAnswer(isRight);
  });
}

addEventListener("DOMContentLoaded", () => {
  const folds = [...document.querySelectorAll("article details[data-answer]")];
  const tries = folds.map(() => []);
  const score = make("p", { className: "quiz-score" });
  folds.at(-1)?.after(score);
  folds.forEach((fold, place) =>
    offerQuestion(fold, place + 1, (isRight) => {
      tries[place].push(isRight);
      const [right, first] = [tries.filter((t) => t.includes(true)), tries.filter((t) => t[0])];
      score.textContent = filled(WORDS.quiz.score, { right: right.length, all: folds.length, first: first.length });
    }),
  );
});
