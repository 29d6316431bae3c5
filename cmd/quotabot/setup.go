package main

import (
	"context"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/bot/directory"
	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// setup is a configuration in the bot's own terms.
type setup struct {
	config   configuration
	site     directory.Site
	remind   cron.Schedule
	pushes   map[storage.SourceName]*webhook.Push
	forges   map[storage.OutletName]notify.Forge
	trackers map[storage.OutletName]notify.Tracker
}

// setUp finds every fault that the file alone can show. It contacts nothing.
func (c configuration) setUp(ctx context.Context) (s setup, err error) {
	s.config = c
	s.site, err = c.people()
	if err != nil {
		return s, c.Locate(config.Under("people", err))
	}
	s.remind, err = c.Remind.Parse()
	if err != nil {
		return s, c.Locate(config.Under("remind", err))
	}
	s.site.Sources, err = c.sources()
	if err != nil {
		return s, err
	}
	for _, room := range c.matrixRooms() {
		s.site.Rooms = append(s.site.Rooms, storage.Matrix.Destination(room))
	}
	s.pushes, err = c.pushes(ctx)
	if err != nil {
		return s, err
	}
	return s, c.Locate(c.outlets(&s))
}
