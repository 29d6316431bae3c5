package secret

import (
	"regexp"
	"strings"
)

// Some names only suggest a secret, as TOKEN_GITHUB and "?key=" do. Their value is masked if it looks like one too.

var (
	// variantName is a secret's name with a number or a stage after it, and leaves no doubt.
	variantName = regexp.MustCompile(`^[A-Z0-9_]*(?:PASSWORD|PASSWD|TOKEN|SECRET|API_?KEY)(?:_?\d{1,2}|_(?:PROD|PRODUCTION|STAGING|DEV|TEST|OLD|NEW))$`)
	suggestive  = regexp.MustCompile(`(?i)passw(?:or)?d|(?:token|secret|(?:api|access|private)[_-]?key)(?:[_.\d-]|$)|pass$|(?:\w_|^--?)key$`)
	// aboutSecret is a name for something else: where the secret is, a rule for it, or a key that opens nothing.
	aboutSecret = regexp.MustCompile(`(?i)(?:file|path|dir|name|namespace|ref|[_.-]u?id|arn|ur[li]|hash|sha\d*|checksum|version|type|ttl|timeout|age|length|count|limit|seconds|days|expir\w+|[_.-]at)$|` +
		`(?:cache|partition|sort|primary|foreign|idempotency|public|routing|object|topology|label|dedup|s3)_key$|(?:by|com)pass$`)
	fileName = regexp.MustCompile(`\.[a-z]{3,4}$`)
)

// hasSecretWord is a quick test for variantName and likelyName.
func hasSecretWord(word string) bool {
	return word == "code" || containsAny(strings.ToLower(word), []string{"passw", "token", "secret", "key"})
}

// likelyName takes a name and the text before it.
func likelyName(before, name string) bool {
	inLink := strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&")
	if inLink && (name == "key" || name == "code") {
		return true
	}
	return suggestive.MatchString(name) && !aboutSecret.MatchString(name)
}

func likelyValue(name, value string) bool {
	const shortestCode = 16 // a shorter one is an error's
	if name == "code" || name == "key" {
		value, _, _ = strings.Cut(value, "&") // the link goes on
	}
	isErrorCode := name == "code" && len(value) < shortestCode
	if isErrorCode || fileName.MatchString(value) {
		return false
	}
	return looksRandom(value) || isPassword(name, value) && !objectName.MatchString(value)
}
