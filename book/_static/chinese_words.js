"use strict";
// Finds the words of a Chinese query, and how this edition writes them. See tools/site/synonyms.py.

/** The source of a pattern for this word in either script. */
const inAnyScript = (word) => [...word].map((c) => `[${VARIANTS.find((group) => group.includes(c)) ?? c}]`).join("");

const CHINESE_STOP_WORDS = /^(?:[的了是在和與与或嗎吗呢有會会要]|[為为]?[什甚][麼么]|怎[麼么][樣样]?|如何|何[謂谓])+$/;
// The glossary has every name of a term, whichever the edition uses.
const textsOf = (isGlossary) =>
  SECTIONS.filter(({ page }) => (page === "book/glossary") === isGlossary).flatMap(({ title, blocks }) => [title, ...blocks]);
const [GLOSSARY_TEXT, OTHER_TEXT] = [true, false].map((isGlossary) => textsOf(isGlossary).join("\n"));
const spellingsOf = (word) => `${OTHER_TEXT}\n${GLOSSARY_TEXT}`.match(new RegExp(inAnyScript(word), "gu")) ?? [];

/** The book's terms first, since the browser's dictionary would cut those up, and then its words. */
function chineseWords(run) {
  const terms = SYNONYMS.flat().filter(({ length }) => length > 1).sort((a, b) => b.length - a.length);
  const parts = run.split(new RegExp(`(${terms.map(inAnyScript).join("|")})`, "u"));
  return parts.flatMap((part, i) => (i % 2 ? [part] : everydayWords(part)));
}

/** The dictionary gives a word that it lacks as single characters, which are joined if the book joins them. */
function everydayWords(text) {
  if (!Intl.Segmenter) return text ? [text] : [];
  const words = [];
  let isLoose = false;
  for (const { segment } of new Intl.Segmenter("zh", { granularity: "word" }).segment(text)) {
    const isSingle = segment.length === 1 && !CHINESE_STOP_WORDS.test(segment);
    if (isSingle && isLoose && spellingsOf(words.at(-1) + segment).length) words.push(words.pop() + segment);
    else words.push(segment);
    isLoose = isSingle;
  }
  return words;
}

/** As it was typed if the book has that, and otherwise in this script or by the term's other names. */
function chineseForms(word) {
  if (OTHER_TEXT.includes(word)) return [word];
  const isSame = new RegExp(`^${inAnyScript(word)}$`, "u");
  const names = SYNONYMS.filter((group) => group.some((name) => isSame.test(name))).flat();
  return [...new Set([word, ...[word, ...names].flatMap(spellingsOf)])].sort((a, b) => b.length - a.length);
}
