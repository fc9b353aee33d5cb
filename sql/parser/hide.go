package parser

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
)

// Hidden stands for a secret in a statement's text.
const Hidden = "'********'"

// HideSecrets returns the text of statements with Hidden in place of each secret's value, and of
// each option's value for which isSecret holds. That is given the value as it was written.
func HideSecrets(text string, isSecret func(option, value string) bool) string {
	values, err := findSecrets(text, isSecret)
	if err != nil {
		return Hidden // Nothing says where the secrets are.
	}
	for _, value := range slices.Backward(values) {
		text = text[:value[0].start] + Hidden + text[value[len(value)-1].end:]
	}
	return text
}

// findSecrets returns the tokens of each value that is to be hidden, in order.
func findSecrets(text string, isSecret func(option, value string) bool) (values [][]token, err error) {
	defer sql.Catch(&err)
	src := &source{text: text, edited: []byte(text)}
	for _, tokens := range split(scan(text)) {
		p := &parser{source: src, tokens: tokens}
		definesSecret := p.at("create", "secret") || p.at("alter", "secret")
		for !p.done() {
			switch {
			case definesSecret && p.at("as") && p.peek(1).isString():
				p.next()
				values = append(values, p.take(len(p.tokens)).tokens)
			case p.acceptOptionsKeyword():
				values = append(values, p.parenthesized().secretOptionValues(isSecret)...)
			default:
				p.next()
			}
		}
	}
	return values, nil
}

// acceptOptionsKeyword takes the words that lead to a parenthesized list of options, if they come next.
func (p *parser) acceptOptionsKeyword() bool {
	switch {
	case p.at("with", "("), p.at("set", "("), p.at("reset", "("):
		p.take(1)
	case p.at("encode") && p.peek(1).isWord() && p.atIndex(2, "("):
		p.take(2)
	default:
		return false
	}
	return true
}

// secretOptionValues takes the inside of a list of options, and returns the tokens of each value that is a secret.
func (p *parser) secretOptionValues(isSecret func(option, value string) bool) (values [][]token) {
	for more := true; more; more = p.accept(",") {
		entry := p.take(p.find(","))
		if entry.done() || !entry.peek(0).isWord() && !entry.peek(0).isString() {
			continue
		}
		name := strings.ToLower(entry.optionName())
		entry.accept("=")
		if !entry.done() && !entry.atSecretReference() && isSecret(name, entry.remainingText()) {
			values = append(values, entry.tokens)
		}
	}
	return values
}

// mayHoldSecret matches a definition that seems to have a secret in it. It is for text that cannot be parsed.
var mayHoldSecret = regexp.MustCompile(`(?is)\b(create|alter)\b.*(secret|passw|token|key\.pem|://\S*@)|\bapply\s+(with|file)\b`)

// withoutExcerpt takes out of an error the piece of text that it quotes, if the text may hold a secret. The position stays.
func withoutExcerpt(err error, text string) error {
	failure, ok := errors.AsType[*sql.Error](err)
	if !ok {
		return err
	}
	message, _, quotes := strings.Cut(failure.Message, " at or near ")
	if !quotes || !mayHoldSecret.MatchString(text) {
		return err
	}
	failure.Message = message
	failure.Hint = cmp.Or(failure.Hint, "The statement may hold a secret, so its text is not repeated.")
	return failure
}
