package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// flushTimeout bounds the wait for the disk when the server has stopped.
const flushTimeout = 30 * time.Second

// Record starts to write a replay, if the Config names a file for one. Call finish once the server has stopped.
func (h *Host) Record() (finish func() error, err error) {
	if h.recordFile == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(h.recordFile)
	if err != nil {
		return nil, fmt.Errorf("can't record: %w", err)
	}
	recording, err := h.Server.Record(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		// An interrupt is the usual way to stop, so it must not cut the file short.
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		return errors.Join(recording.Close(ctx), file.Close())
	}, nil
}
