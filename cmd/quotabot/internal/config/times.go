package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"go.yaml.in/yaml/v3"

	"github.com/quotabot/quotabot/commands"
)

// Duration is written as it is in a command, such as 15m or 14d.
type Duration time.Duration

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Duration) UnmarshalYAML(n *yaml.Node) error {
	length, err := commands.ParseDuration(n.Value)
	if err != nil {
		return fmt.Errorf("line %d: %w", n.Line, err)
	}
	*d = Duration(length)
	return nil
}

// Schedule is a cron expression, or "never".
type Schedule string

const scheduleExamples = `write one like "0 9 * * 1-5", "CRON_TZ=Europe/Berlin 0 9 * * *" or "@every 4h", or never`

// Parse returns nil for never.
func (s Schedule) Parse() (cron.Schedule, error) {
	if s == "never" {
		return nil, nil
	}
	// The library crashes on a time zone with nothing after it.
	if !strings.Contains(strings.TrimSpace(string(s)), " ") && !strings.HasPrefix(string(s), "@") {
		return nil, fmt.Errorf("%q is no schedule; %s", s, scheduleExamples)
	}
	parsed, err := cron.ParseStandard(string(s))
	if err != nil {
		return nil, fmt.Errorf("%q is no schedule (%w); %s", s, err, scheduleExamples)
	}
	return onceEach(parsed), nil
}
