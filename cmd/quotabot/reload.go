package main

import (
	"bytes"
	"context"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/storage"
)

// watchConfig takes the configuration anew when its file has changed, and at each signal, until ctx ends. It goes by
// the text, since a mounted ConfigMap changes behind links.
func (d *daemon) watchConfig(ctx context.Context, signals <-chan os.Signal) {
	file := d.app.Get().config.File
	if info, err := os.Stat(file.Path); err == nil && !info.Mode().IsRegular() { // a pipe can be read only once
		return
	}
	ticker := time.NewTicker(time.Second / 2)
	defer ticker.Stop()
	tried := file.Text
	previous := tried
	for {
		signalled := false
		select {
		case <-ticker.C:
		case <-signals:
			signalled = true
		case <-ctx.Done():
			return
		}
		text, err := config.Load(file.Path)
		// Half of a file may be valid, and lack the owners. So it must have been the same twice.
		isSettled := bytes.Equal(text, previous)
		previous = text
		if signalled || isSettled && !bytes.Equal(text, tried) {
			tried = text
			if err == nil {
				err = d.reload(ctx, text)
			}
			d.reportReload(err)
		}
	}
}

func (d *daemon) reportReload(err error) {
	d.monitor.NoteReload(err == nil)
	if err != nil {
		d.log.Error("the configuration is broken, so the earlier one stays in force", "error", err)
		return
	}
	d.log.Info("reloaded the configuration")
}

// reload changes nothing unless all of the new configuration is sound.
func (d *daemon) reload(ctx context.Context, text []byte) error {
	old := d.app.Get()
	c, err := parseConfig(old.config.Path, text)
	if err != nil {
		return err
	}
	if err := c.checkSecrets(); err != nil {
		return err
	}
	unchangeable := c.keepUnchangeable(old.config)
	next := &app{process: d.process, matrix: old.matrix}
	next.setup, err = c.setUp(ctx)
	if err != nil {
		return err
	}
	kept := next.keepReaders(old.setup)
	if err := next.checkFileSources(ctx, kept); err != nil {
		return err
	}
	if !reflect.DeepEqual(c.Matrix, old.config.Matrix) || !slices.Equal(c.matrixRooms(), old.config.matrixRooms()) {
		next.matrix = d.newMatrix(c)
	}
	d.install(ctx, next)
	if len(unchangeable) > 0 {
		d.log.Warn("some changed keys need a restart, and keep their earlier values until then", "keys", strings.Join(unchangeable, ", "))
	}
	for _, note := range c.warnings() {
		d.log.Warn(note)
	}
	return nil
}

// keepUnchangeable puts back the keys that a running server cannot change, and names those that differed.
func (c *configuration) keepUnchangeable(old configuration) (keys []string) {
	keep(&keys, "database", &c.Database, old.Database)
	keep(&keys, "listen", &c.Listen, old.Listen)
	keep(&keys, "log_format", &c.LogFormat, old.LogFormat)
	keep(&keys, "metrics_token", &c.MetricsToken, old.MetricsToken)
	if c.Slack == nil || old.Slack == nil {
		keep(&keys, "slack", &c.Slack, old.Slack)
		return keys
	}
	keep(&keys, "slack.bot_token", &c.Slack.BotToken, old.Slack.BotToken)
	keep(&keys, "slack.app_token", &c.Slack.AppToken, old.Slack.AppToken)
	keep(&keys, "slack.signing_secret", &c.Slack.SigningSecret, old.Slack.SigningSecret)
	keep(&keys, "slack.api_url", &c.Slack.APIURL, old.Slack.APIURL)
	keep(&keys, "slack.command", &c.Slack.Command, old.Slack.Command)
	return keys
}

func keep[Value any](changed *[]string, key string, value *Value, old Value) {
	if !reflect.DeepEqual(*value, old) {
		*changed = append(*changed, key)
		*value = old
	}
}

// keepReaders lets each source that is read as before go on with what it knows, and names those.
func (s *setup) keepReaders(old setup) (kept []storage.SourceName) {
	for i, sc := range s.config.Sources {
		j := slices.IndexFunc(old.config.Sources, func(before sourceConfig) bool { return reflect.DeepEqual(before.reading(), sc.reading()) })
		if j < 0 {
			continue
		}
		source, before := &s.site.Sources[i], old.site.Sources[j]
		source.Reader = before.Reader
		source.Live = before.Live
		source.Polling = before.Polling
		source.Tenancy = before.Tenancy
		kept = append(kept, sc.Name)
	}
	return kept
}

// reading leaves out the keys that no reader goes by.
func (sc sourceConfig) reading() sourceConfig {
	sc.Alerts, sc.Routes, sc.Tracker = nil, nil, ""
	sc.Reviewers, sc.Viewers, sc.Owners, sc.Policy = nil, nil, nil, nil
	sc.Audit = ""
	if sc.From == "" { // a dump's reader checks whether these apply to it
		sc.Files, sc.LookBack = nil, 0
	}
	return sc
}
