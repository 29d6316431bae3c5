// Package starter writes the text of a first configuration.
package starter

import (
	_ "embed"
	"strconv"
	"strings"
	"text/template"

	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// Configuration is what a first one says.
type Configuration struct {
	Kubeconfig, Context string
	Tenants             kube.TenantRules
	HasGroups           bool // some owners are groups

	Alerts     storage.Destination // empty for the terminal
	Homeserver string              // only for alerts in Matrix
	People     []Person
	Reviewers  []string

	Repository string
}

// Person is an entry under people.
type Person struct{ Name, Key, ID string }

//go:embed quotabot.yaml.tmpl
var layout string

// UsesSlack reports whether the alerts go there.
func (c Configuration) UsesSlack() bool { return c.Alerts.Chat() == storage.Slack }

// Text is the file.
func (c Configuration) Text() (string, error) {
	file, err := template.New("").Funcs(template.FuncMap{"quote": strconv.Quote, "list": list}).Parse(layout)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = file.Execute(&text, c)
	return text.String(), err
}

func list(items []string) string {
	var quoted []string
	for _, item := range items {
		quoted = append(quoted, strconv.Quote(item))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
