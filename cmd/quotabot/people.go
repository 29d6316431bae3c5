package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strconv"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// accounts are named as a person is who has one but is not listed.
func (p personConfig) accounts(name storage.Person) []storage.Account {
	accounts := []storage.Account{storage.System.Account(cmp.Or(p.System, string(name)))}
	for _, own := range []struct {
		chat storage.ChatName
		id   string
	}{{storage.Slack, p.Slack}, {storage.Matrix, p.Matrix}, {gitHubSite.accounts(), p.GitHub}, {gitLabSite.accounts(), p.GitLab}, {giteaSite.accounts(), p.Gitea}} {
		if own.id != "" {
			accounts = append(accounts, own.chat.Account(own.id))
		}
	}
	return accounts
}

// people makes sure that an id stands for one person, or someone could approve their own request as another.
func (c configuration) people() (notify.People, error) {
	people := notify.People{}
	for _, name := range slices.Sorted(maps.Keys(c.People)) {
		p := c.People[name]
		switch {
		case !plainName.MatchString(string(name)):
			return nil, config.At(fmt.Errorf("%q is no plain name; use letters, digits, dots and dashes", name), string(name))
		case p.Slack != "" && !slackID.MatchString(p.Slack):
			return nil, config.At(fmt.Errorf(`%s: %q is not a Slack member's id; take that, like U01ANA, from "Copy member ID" in their profile`, name, p.Slack), string(name), "slack")
		case p.Matrix != "" && !matrixUser.MatchString(p.Matrix):
			return nil, config.At(fmt.Errorf(`%s: %q is not a Matrix id; write the whole of it in quotes, like "@ana:example.org"`, name, p.Matrix), string(name), "matrix")
		}
		for _, account := range p.accounts(name) {
			if other, taken := people[account]; taken {
				return nil, config.At(fmt.Errorf("%s and %s have the same %s id, %s; make them one entry", other, name, account.Direct().Chat(), account.Direct().ID()), string(name), string(account.Direct().Chat()))
			}
			people[account] = name
		}
	}
	return people, nil
}

// terminalUser is the person whose system user runs this process. Anyone else gets a name that no entry can have.
func (a *app) terminalUser() storage.Person {
	// By user id, never from $USER, which anyone can set.
	login := strconv.Itoa(os.Getuid())
	if u, err := user.LookupId(login); err == nil {
		login = u.Username
	} else if u, err := user.Current(); err == nil && runtime.GOOS == "windows" {
		login = u.Username
	}
	return a.bot.Desk.People.Identify(storage.System.Account(login))
}
