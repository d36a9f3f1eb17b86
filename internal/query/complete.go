package query

import (
	"strings"
)

// CompletionSite describes the unfinished term at the end of a query.
type CompletionSite struct {
	// Start is the byte offset of the text that a suggestion replaces, and Prefix is that text without quotes.
	Start  int
	Prefix string
	// Key is the key whose value is being typed, or nil if a key is being typed.
	Key *Key
	// MetadataKey is the KEY of meta.KEY, if Key.Source is MetadataValueSource.
	MetadataKey string
}

// FindCompletionSite analyzes the text before the cursor, which need not be a valid query.
func FindCompletionSite(text string) CompletionSite {
	tokens, _ := splitTokens(text) // An unclosed quote is expected here.
	site := CompletionSite{Start: len(text)}
	if len(tokens) < 2 {
		return site
	}
	last := tokens[len(tokens)-2]
	if last.kind == qualifierToken && last.values[len(last.values)-1].end == len(text) {
		value := last.values[len(last.values)-1]
		key, _ := findKey(last.text) // An unknown key has no values.
		site = CompletionSite{Start: value.start, Prefix: value.text, Key: &key}
		site.MetadataKey, _ = cutMetadataKey(last.text)
	} else if last.kind == textToken && last.end == len(text) {
		site.Start, site.Prefix = last.start, last.text
		if strings.HasPrefix(strings.ToLower(last.text), metaPrefix) {
			site = CompletionSite{Start: last.start + len(metaPrefix), Prefix: last.text[len(metaPrefix):], Key: &Key{Source: MetadataKeySource}}
		}
	}
	return site
}
