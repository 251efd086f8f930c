package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// recordingPatience bounds the wait for the disk when the server has stopped.
const recordingPatience = 30 * time.Second

// record starts to write a replay, unless path is empty. Call finish once the server has stopped.
func (h *host) record(path string) (finish func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("can't record: %w", err)
	}
	recording, err := h.server.Record(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		// An interrupt is the usual way to stop, so it must not cut the file short.
		ctx, cancel := context.WithTimeout(context.Background(), recordingPatience)
		defer cancel()
		return errors.Join(recording.Close(ctx), file.Close())
	}, nil
}
