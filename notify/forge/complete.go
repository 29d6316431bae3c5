package forge

import (
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/storage"
)

// Complete returns a pull request or a ticket if the reply had its number and its address.
func Complete(item storage.Item) (storage.Item, error) {
	if item.ID == "0" || item.At == "" {
		return storage.Item{}, remote.Lacks("the " + item.Noun)
	}
	return item, nil
}

// Found gives an item as the result of a search.
func Found(item storage.Item, err error) (*storage.Item, error) {
	if err != nil {
		return nil, err
	}
	return &item, nil
}

// Needed returns a field of a reply, unless the call has failed or the field is empty.
func Needed(what, value string, err error) (string, error) {
	if err == nil && value == "" {
		return "", remote.Lacks(what)
	}
	return value, err
}
