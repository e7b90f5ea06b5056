"use strict";
// Searches the sections that tools/site/search.py lists, with Sphinx's stemmer and stop words.

const MOST_RESULTS = 40;
const stemmer = new Stemmer();
const wordsOf = (text) => text.toLowerCase().match(/[a-z0-9À-ɏ]+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー]+/gu) ?? [];
// The book writes "normalise", and many readers type "normalize".
const stemOf = (word) => stemmer.stemWord(word.replace(/is(?=e|ation|ing)/, "iz").replace(/(?<=..)our/, "or"));
const textOf = (section) => [section.title, ...section.blocks].join("\n");

/** For each word of the query, its forms in the book; failing those, the words that start with it. */
function formsOf(query) {
  const vocabulary = [...new Set(wordsOf(SECTIONS.map(textOf).join("\n")))].filter((word) => !HAS_NO_SPACES.test(word));
  const stems = vocabulary.map(stemOf);
  const words = wordsOf(query.normalize("NFKC")).flatMap((run) => (HAS_NO_SPACES.test(run) ? chineseWords(run) : [run]));
  const telling = words.filter((word) => !stopwords.includes(word) && !CHINESE_STOP_WORDS.test(word));
  return (telling.length ? telling : words).map((word) => {
    if (HAS_NO_SPACES.test(word)) return chineseForms(word);
    const stem = stemOf(word);
    const forms = vocabulary.filter((_, i) => stems[i] === stem);
    return forms.length ? forms : [word, ...vocabulary.filter((known) => known.startsWith(word))];
  });
}

/** The sections that have every word, best first, each with the block to quote. */
function searchSections(words) {
  const patterns = words.map((forms) => new RegExp(wordPattern(forms), "i"));
  const gap = "[^a-z0-9\u4e00-\u9fff]";
  const inOrder = words.map(wordPattern).join(`(?:${gap}+(?:${stopwords.join("|")})\\b)*(?:${gap}|的)*`);
  const phrase = new RegExp(inOrder, "gi");
  const whole = new RegExp(`^${inOrder}(?: \\(.*\\)|（.*）)?$`, "i");
  const wordsIn = (text) => patterns.filter((pattern) => pattern.test(text)).length;
  const phrasesIn = (text) => text.match(phrase)?.length ?? 0;
  const worth = (text) => wordsIn(text) + Math.min(phrasesIn(text), 1);
  const found = SECTIONS.filter((section) => wordsIn(textOf(section)) === words.length);
  const results = found.map((section) => {
    const { page, title, blocks, terms } = section;
    const defined = terms.find(([term]) => whole.test(term));
    const best = blocks.reduce((a, b) => (worth(b) > worth(a) ? b : a), blocks[0] ?? "");
    const score =
      (4 * worth(title)) / (words.length + 1) + (defined ? 5 : 0) + worth(best) + Math.log2(1 + phrasesIn(textOf(section)));
    // A chapter explains a term. An assignment or a reference page only uses it or sums it up.
    return { section, quoted: defined ? blocks[defined[1]] : best, score: score * (/^book\/\d/.test(page) ? 1 : 0.7) };
  });
  return results.sort((a, b) => b.score - a.score);
}

function excerpt(text, words) {
  const first = text.search(new RegExp(words.map(wordPattern).join("|"), "i"));
  const [lead, length] = HAS_NO_SPACES.test(text) ? [30, 90] : [80, 220];
  const breaks = [...text.matchAll(/[ ，。；：？！]/g)].map(({ index }) => index + 1);
  const start = first > 1.5 * lead ? (breaks.findLast((place) => place <= first - lead) ?? 0) : 0;
  const end = breaks.find((place) => place > Math.max(start + length, first + lead) && place < text.length);
  return `${start ? "… " : ""}${text.slice(start, end).trim()}${end ? " …" : ""}`;
}

function resultItem({ section, quoted }, words) {
  const [item, link, quote] = ["li", "a", "p"].map((tag) => document.createElement(tag));
  const found = new URLSearchParams({ found: words.map((forms) => forms.join("|")).join(" ") });
  link.href = `${section.page}.html?${found}#${section.id}`;
  link.textContent = [...new Set([section.pageTitle, section.title])].join(" › ");
  quote.textContent = excerpt(quoted, words);
  markWords(quote, words);
  item.append(link, quote);
  return item;
}

// Sphinx's script calls this with the query of the page's address.
Search.performSearch = (query) => {
  const words = formsOf(query);
  const results = words.length ? searchSections(words) : [];
  const summary = Object.assign(document.createElement("p"), { className: "search-summary" });
  const count = results.length;
  const word = count > MOST_RESULTS ? "too_many" : (["none", "one"][count] ?? "several");
  summary.textContent = filled(WORDS.search[word], { count, most: MOST_RESULTS });
  const list = Object.assign(document.createElement("ul"), { className: "search" });
  list.append(...results.slice(0, MOST_RESULTS).map((result) => resultItem(result, words)));
  document.getElementById("search-results").replaceChildren(summary, list);
};
