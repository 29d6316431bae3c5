package notify

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Titled puts a source's name before a message, if it is one of several.
func Titled(source storage.SourceName, several bool, m prose.Message) prose.Message {
	if !several {
		return m
	}
	return prose.New(prose.Sayf("%s: %s", source, m.Headline())).Then(prose.Message{Blocks: m.Blocks[1:]})
}
