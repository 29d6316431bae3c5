package slack

import (
	"bytes"
	"context"
	"crypto/sha256"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/notify/prose"
)

type digest [sha256.Size]byte

// upload returns the id of a picture's file, or "" if there is no picture or Slack will not take it.
func (c *Chat) upload(ctx context.Context, image *prose.Image) (string, error) {
	const mostRemembered = 1000
	if image == nil {
		return "", nil
	}
	key := digest(sha256.Sum256(image.PNG))
	c.mu.Lock()
	id := c.uploads[key]
	c.mu.Unlock()
	if id != "" {
		return id, nil
	}
	err := c.limited("files", func() error {
		file, err := c.api.UploadFileContext(ctx, slack.UploadFileParameters{
			Reader: bytes.NewReader(image.PNG), FileSize: len(image.PNG), Filename: "picture.png", AltTxt: altText(image),
		})
		if err == nil {
			id = file.ID
		}
		return err
	})
	if refusal(err) != "" {
		c.options.Log.Warn("Slack refused a picture, so its description is sent instead", "error", err)
		return "", nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.uploads) >= mostRemembered {
		clear(c.uploads)
	}
	c.uploads[key] = id
	return id, err
}
