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
	"strings"

	"github.com/quotabot/quotabot/bot/directory"
	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/input"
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
func (c configuration) people() (directory.Site, error) {
	site := directory.Site{People: notify.People{}, Emails: map[string]storage.Person{}, Users: map[string]storage.Person{}}
	for _, name := range slices.Sorted(maps.Keys(c.People)) {
		p := c.People[name]
		if err := p.check(name); err != nil {
			return site, config.At(err, string(name))
		}
		for _, account := range p.accounts(name) {
			if err := claim(site.People, account, account.Direct().ID(), string(account.Direct().Chat()), name); err != nil {
				return site, err
			}
		}
		user := cmp.Or(p.User, string(name))
		if err := claim(site.Users, user, user, "user", name); err != nil {
			return site, err
		}
		if p.Email == "" {
			continue
		}
		if err := claim(site.Emails, strings.ToLower(p.Email), p.Email, "email", name); err != nil {
			return site, err
		}
	}
	return site, nil
}

// claim gives a person an id, which is written under a key of their entry, unless another has it.
func claim[ID comparable](holders map[ID]storage.Person, id ID, written, key string, name storage.Person) error {
	if other, taken := holders[id]; taken {
		return config.At(fmt.Errorf("%s and %s have the same %s id, %s; make them one entry", other, name, key, written), string(name), key)
	}
	holders[id] = name
	return nil
}

func (p personConfig) check(name storage.Person) error {
	switch {
	case !plainName.MatchString(string(name)):
		return fmt.Errorf("%q is no plain name; use letters, digits, dots and dashes", name)
	case p.Slack != "" && !slackID.MatchString(p.Slack):
		return config.At(fmt.Errorf(`%s: %q is not a Slack member's id; take that, like U01ANA, from "Copy member ID" in their profile`, name, p.Slack), "slack")
	case p.Matrix != "" && !matrixUser.MatchString(p.Matrix):
		return config.At(fmt.Errorf(`%s: %q is not a Matrix id; write the whole of it in quotes, like "@ana:example.org"`, name, p.Matrix), "matrix")
	case p.Email != "" && !directory.IsEmail(storage.Person(p.Email)):
		return config.At(fmt.Errorf("%s: %q is no e-mail address; write one, like ana@example.org", name, p.Email), "email")
	default:
		return nil
	}
}

// checkListed takes names under people, and what Slack can turn into people.
func (c configuration) checkListed(entries []storage.Person) error {
	for i, entry := range entries {
		if err := c.checkEntry(entry); err != nil {
			return config.At(err, strconv.Itoa(i))
		}
	}
	return nil
}

func (c configuration) checkEntry(entry storage.Person) error {
	_, isListed := c.People[entry]
	hasIt := func(p personConfig) bool { return strings.EqualFold(p.Email, string(entry)) }
	isListedAddress := directory.IsEmail(entry) && slices.ContainsFunc(slices.Collect(maps.Values(c.People)), hasIt)
	isLookedUp := directory.IsGroup(entry) || directory.IsEmail(entry)
	switch {
	case isListed, isListedAddress, isLookedUp && c.Slack != nil:
		return nil
	case isLookedUp:
		return fmt.Errorf("%q is looked up in Slack, and the configuration has no slack section; add that, or list each person under people", entry)
	case strings.HasPrefix(string(entry), "@") && !matrixUser.MatchString(string(entry)):
		return fmt.Errorf(`%q is not under people; for a Slack user group, write "slack:%s"`, entry, entry)
	default:
		names := input.Strings(slices.Collect(maps.Keys(c.People)))
		return fmt.Errorf("%q is not under people; %s", entry, input.Hint(string(entry), names, "add them there"))
	}
}

// terminalUser is the person whose system user runs this process. Anyone else gets a name that no entry can have.
func (a *app) terminalUser() storage.Person {
	return a.bot.Desk.People.Identify(storage.System.Account(systemUser()))
}

// systemUser goes by the user id, and never by $USER, which anyone can set.
func systemUser() string {
	login := strconv.Itoa(os.Getuid())
	if u, err := user.LookupId(login); err == nil {
		login = u.Username
	} else if u, err := user.Current(); err == nil && runtime.GOOS == "windows" {
		login = u.Username
	}
	return login
}
