package slack

import (
	"context"
	"errors"
	"time"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

var _ notify.Workspace = &Chat{}

// pageSize is below the 1,000 that Slack allows, so that a page of full profiles comes in time.
const pageSize = 500

// Members implements notify.Workspace. A large workspace takes more pages than Slack allows in a minute, so it waits.
func (c *Chat) Members(ctx context.Context) ([]notify.Member, error) {
	var members []notify.Member
	for page := c.api.GetUsersPaginated(slack.GetUsersOptionLimit(pageSize)); ; {
		next, err := page.Next(ctx)
		limit, isLimited := errors.AsType[*slack.RateLimitedError](err)
		switch {
		case next.Done(err):
			return members, nil
		case isLimited:
			select {
			case <-time.After(limit.RetryAfter):
			case <-ctx.Done():
				return nil, errors.New("the app is over Slack's rate limit")
			}
		case err != nil:
			return nil, explained(err)
		default:
			members = append(members, activePeople(next.Users)...)
			page = next
		}
	}
}

func activePeople(users []slack.User) []notify.Member {
	var members []notify.Member
	for _, user := range users {
		if !user.Deleted && !user.IsBot && !user.IsStranger {
			members = append(members, notify.Member{Account: storage.Slack.Account(user.ID), Handle: user.Name, Email: user.Profile.Email})
		}
	}
	return members
}

// Groups implements notify.Workspace. Slack leaves out those that are disabled.
func (c *Chat) Groups(ctx context.Context) ([]notify.Group, error) {
	var listed []slack.UserGroup
	err := c.limited("usergroups.list", func() (err error) {
		listed, err = c.api.GetUserGroupsContext(ctx, slack.GetUserGroupsOptionIncludeUsers(true))
		return err
	})
	if err != nil {
		return nil, err
	}
	var groups []notify.Group
	for _, g := range listed {
		group := notify.Group{ID: g.ID, Handle: g.Handle}
		for _, user := range g.Users {
			group.Members = append(group.Members, storage.Slack.Account(user))
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// Channels implements notify.Workspace.
func (c *Chat) Channels(ctx context.Context) ([]notify.Channel, error) {
	var channels []notify.Channel
	wanted := slack.GetConversationsForUserParameters{Types: []string{"public_channel", "private_channel"}, ExcludeArchived: true, Limit: pageSize}
	for {
		var page []slack.Channel
		err := c.limited("users.conversations", func() (err error) {
			page, wanted.Cursor, err = c.api.GetConversationsForUserContext(ctx, &wanted)
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, channel := range page {
			channels = append(channels, notify.Channel{Destination: storage.Slack.Destination(channel.ID), Name: channel.Name})
		}
		if wanted.Cursor == "" {
			return channels, nil
		}
	}
}
