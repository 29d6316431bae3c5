package taskcluster

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/patch"
)

const defaultKey, environmentKey = "default", "environment"

// attributes are the values that a variant gives to names and switches.
type attributes map[string]*patch.Node

func (a attributes) add(layer *patch.Node) {
	for _, key := range layer.Keys() {
		a[key] = layer.Get(key)
	}
}

// hasUnsureCap reports whether a pool's cap depends on an environment that is not known.
func (p pool) hasUnsureCap() bool {
	return p.attributes[environmentKey] == nil && slices.Contains(p.capPath, "by-"+environmentKey)
}

// switchOn returns the attribute of a switch: a mapping whose only key is "by-" and that attribute.
func switchOn(n *patch.Node) (string, bool) {
	keys := n.Keys()
	if len(keys) == 1 {
		return strings.CutPrefix(keys[0], "by-")
	}
	return "", false
}

// resolve follows nested switches to their leaf, and returns the keys that led there.
func (a attributes) resolve(n *patch.Node) (leaf *patch.Node, path []string, err error) {
	for {
		attribute, isSwitch := switchOn(n)
		if !isSwitch {
			return n, path, nil
		}
		cases := n.Get("by-" + attribute)
		key, err := pick(cases, a[attribute])
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: by-%s: %w", n.Line(), attribute, err)
		}
		n = cases.Get(key)
		path = append(path, "by-"+attribute, key)
	}
}

// pick chooses the exact key, else the one that matches as a pattern, else the default.
func pick(cases, value *patch.Node) (string, error) {
	isExact := value.Scalar() && cases.Mapping() && cases.Get(value.Text()) != nil
	if isExact && value.Text() != defaultKey {
		return value.Text(), nil
	}
	keys := cases.Keys()
	if slices.Equal(keys, []string{defaultKey}) {
		return "", fmt.Errorf("%s is its only key; write the value without a switch", defaultKey)
	}
	if value.Scalar() {
		if slices.Contains(keys, value.Text()) {
			return value.Text(), nil
		}
		var matches []string
		for _, key := range keys {
			if regexp.QuoteMeta(key) == key { // it matches only itself
				continue
			}
			// The generator appends $ without grouping, so "a|b" also matches "ab". That is kept.
			pattern, err := regexp.Compile("^(?:" + key + "$)")
			if err != nil {
				return "", fmt.Errorf("key %q is not a pattern that can be read: %w", key, err)
			}
			if pattern.MatchString(value.Text()) {
				matches = append(matches, key)
			}
		}
		if len(matches) > 1 {
			return "", fmt.Errorf("%q matches both %q and %q; make one of them narrower", value.Text(), matches[0], matches[1])
		}
		if len(matches) == 1 {
			return matches[0], nil
		}
	}
	if !slices.Contains(keys, defaultKey) {
		return "", fmt.Errorf("no key matches %q; add one, or a %s", value.Text(), defaultKey)
	}
	return defaultKey, nil
}

var placeholder = regexp.MustCompile(`\{([^{}]+)\}`)

// fill substitutes each {attribute} in a template.
func (a attributes) fill(template *patch.Node) (string, error) {
	var err error
	filled := placeholder.ReplaceAllStringFunc(template.Text(), func(match string) string {
		value := a[match[1:len(match)-1]]
		if value == nil {
			err = fmt.Errorf("line %d: no variant or attribute defines %s", template.Line(), match)
		}
		return value.Text()
	})
	return filled, err
}
