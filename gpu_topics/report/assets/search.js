// Finding topics by label, word, phrase or example text.

// Latin accents and case are ignored; the marks of other scripts change the word, so they stay.
const folded = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").normalize().toLowerCase();

function searchIndex(topic) {
  const terms = [topic.label, ...topic.words, ...Object.values(topic.terms).flat(), ...topic.also];
  topic.index ??= {
    terms,
    keys: terms.map(folded),
    text: folded(topic.examples.map((example) => `${example.id} ${example.text}`).join(" ")),
  };
  return topic.index;
}

const startsAWord = (key, part) => key.startsWith(part) || key.includes(` ${part}`);
const matchesQuery = (term) => state.query.some((part) => startsAWord(folded(term), part));

// Lower is better: whole terms by their place in the topic, then beginnings, then example text.
function bestMatch(topic, part) {
  const { terms, keys, text } = searchIndex(topic);
  const exact = keys.indexOf(part);
  const place = exact >= 0 ? exact : keys.findIndex((key) => startsAWord(key, part));
  if (place >= 0) return { rank: place + (exact >= 0 ? 0 : 1e5), term: terms[place] };
  if (part === `${topic.number}`) return { rank: -1 };
  return text.includes(part) ? { rank: 1e6, term: "in an example" } : null;
}

// The topics that match every part of the query, best first. Each keeps its `matches`.
function search(query) {
  for (const topic of report.topics) topic.matches = query.map((part) => bestMatch(topic, part));
  const rank = (topic) => topic.matches.reduce((sum, match) => sum + match.rank, 0);
  return report.topics.filter((topic) => topic.matches.every(Boolean)).sort((a, b) => rank(a) - rank(b));
}

const marked = (term) => (matchesQuery(term) ? html("mark", {}, term) : term);
