// Finding topics by number, label, word, phrase or example text.

const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\p{Script=Han}]/u;
const ENDINGS = ["", "s", "e", "y", "i", "es", "ed", "ing", "ies", "ied"];
const wordBreaks = new Intl.Segmenter(undefined, { granularity: "word" });

// A query and a term are spelled alike: as words between spaces, without case or Latin accents.
// The marks of other scripts change the word, so they stay, as do those of C++ and R&D.
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f\u00ad\u200c\u200d]/g, "")
    .normalize()
    .toLowerCase()
    .replace(/[’‘ʼ`]/g, "'")
    .replace(/(?<=\p{L})'s(?!\p{L})|(?<!\p{L})(?:[cdjlmnst]|qu)'(?=\p{L})|['.]/gu, "")
    .replace(/(?:[^\p{L}\p{M}\p{N}+#&]|(?<![\p{L}+])[+#&])+/gu, " ")
    .trim();
const squashed = (key) => key.replaceAll(" ", "");

let index;
function searchIndex() {
  if (index) return index;
  const topics = report.topics.map((topic) => {
    const terms = [topic.label, ...topic.words, ...Object.values(topic.terms).flat(), ...topic.also];
    const keys = terms.map(folded);
    const quoted = topic.examples.map((example) => `${example.id} ${example.title} ${example.text}`);
    return { terms, keys, joined: keys.map(squashed), text: ` ${folded(quoted.join(" "))}` };
  });
  const known = new Set(topics.flatMap(({ keys, joined }) => [...joined, ...keys.join(" ").split(" ")]));
  const heads = new Map(report.forms.flatMap(([head, ...forms]) => forms.map((form) => [folded(form), folded(head)])));
  return (index = { topics, known, heads, stopWords: new Set(report.stopWords.map(folded)) });
}

// The word of the model that stands for a typed one: "economy" or "economi" for "economies".
function knownForm(part) {
  const { known, heads } = searchIndex();
  if (known.has(part)) return part;
  if (heads.has(part)) return heads.get(part);
  const words = [...known];
  if (words.some((word) => word.startsWith(part))) return part;
  const stems = ENDINGS.filter((end) => part.endsWith(end)).map((end) => part.slice(0, part.length - end.length));
  const forms = stems
    .filter((stem) => stem.length > 2)
    .flatMap((stem) => [...ENDINGS.map((end) => stem + end), stem.replace(/(.)\1$/, "$1")]);
  // In other languages too, the forms of a long word differ only near its end.
  for (let length = part.length - 1; length >= Math.max(part.length - 5, 5); length--) {
    const near = words.filter((word) => word.length <= length + 2 && word.startsWith(part.slice(0, length)));
    forms.push(...near);
  }
  return forms.find((form) => known.has(form)) ?? part;
}

function queryParts(typed) {
  const number = /^\s*(?:topic[\s_-]*|#)?(\d+)\s*$/i.exec(typed);
  if (number) return [number[1]];
  if (!folded(typed)) return [];
  const { known, stopWords } = searchIndex();
  const parts = typed.split(/[\s,]+/).map(folded).filter(Boolean).flatMap((key) => {
    if (known.has(squashed(key))) return squashed(key); // "e-mail", or a phrase typed without spaces
    if (!UNSPACED.test(key)) return key.split(" ");
    const pieces = Array.from(wordBreaks.segment(key), ({ segment }) => segment).filter((piece) => known.has(piece));
    return pieces.length ? pieces : key;
  });
  const telling = parts.filter((part) => !stopWords.has(part));
  return (telling.length ? telling : parts).map(knownForm);
}

const fits = (key, part) =>
  ` ${key}`.includes(` ${part}`) || (UNSPACED.test(part) ? squashed(key).includes(part) : squashed(key) === part);

// Lower is better: a topic's number, whole terms by their place, beginnings, then example text.
function bestMatch(topic, part) {
  if (/^\d+$/.test(part) && +part === topic.number) return { rank: -1 };
  const { terms, keys, joined, text } = searchIndex().topics[topic.number];
  const exact = joined.indexOf(part);
  const place = exact >= 0 ? exact : keys.findIndex((key) => fits(key, part));
  if (place >= 0) return { rank: place + (exact >= 0 ? 0 : 1e5), term: terms[place] };
  if (/^\d+$/.test(part) && report.topics[+part]) return null; // examples are full of small numbers
  return text.includes(UNSPACED.test(part) ? part : ` ${part}`) ? { rank: 1e6, term: "in an example" } : null;
}

// The topics that match most parts of the query, best first. Each keeps its `matches`.
function search(query) {
  for (const topic of report.topics) topic.matches = query.map((part) => bestMatch(topic, part)).filter(Boolean);
  const most = Math.max(...report.topics.map((topic) => topic.matches.length), Math.min(query.length, 1));
  const rank = (topic) => topic.matches.reduce((sum, match) => sum + match.rank, 0);
  return report.topics.filter((topic) => topic.matches.length === most).sort((a, b) => rank(a) - rank(b));
}

const matchesQuery = (term) => !state.onPaper && state.query.some((part) => fits(folded(term), part));
const marked = (term) => (matchesQuery(term) ? html("mark", {}, term) : term);
