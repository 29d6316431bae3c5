package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/semaphore"
)

var (
	errBusy    = errors.New("too many events are being stored at this moment; send these again")
	errTooMany = fmt.Errorf("the body holds over %d events; send smaller batches", mostEvents)
)

// metered is a body that takes room as it is read, whatever length it has declared.
type metered struct {
	body       io.Reader
	room       *semaphore.Weighted
	read, held int64
}

func (m *metered) Read(p []byte) (int, error) {
	const step = 64 << 10
	if m.read == m.held {
		if !m.room.TryAcquire(step) {
			return 0, errBusy
		}
		m.held += step
	}
	n, err := m.body.Read(p[:min(int64(len(p)), m.held-m.read)])
	m.read += int64(n)
	return n, err
}

func (m *metered) release() { m.room.Release(m.held) }

// decodeList stops past mostEvents, since an empty item takes far more memory than text.
func decodeList[Item event | alert](text []byte) (items []Item, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	opening, err := decoder.Token()
	if err != nil || opening != json.Delim('[') {
		return nil, errors.New("it is no list")
	}
	for decoder.More() {
		if len(items) == mostEvents {
			return nil, errTooMany
		}
		var empty Item
		items = append(items, empty) // decoding in place saves an allocation
		if err := decoder.Decode(&items[len(items)-1]); err != nil {
			return nil, err
		}
	}
	_, err = decoder.Token()
	rest := bytes.TrimSpace(text[decoder.InputOffset():])
	if err != nil || len(rest) > 0 {
		return nil, errors.New("the list does not end the text")
	}
	return items, nil
}
