package web

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"sync"
	"syscall/js"
	"time"
)

// This file opens carriers with the browser's own objects, so that a page links no HTTP, WebSocket or QUIC library.

// maxBuffered is how many bytes a browser's WebSocket may have yet to send. Further datagrams are dropped.
const maxBuffered = 16 << 10

func checkRootCAs([]byte) error { return nil }

// try turns an exception that JavaScript throws into an error.
func try(call func() js.Value) (result js.Value, err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			err = thrown
		default:
			panic(thrown)
		}
	}()
	return call(), nil
}

// await waits for a promise to settle.
func await(ctx context.Context, promise js.Value) (js.Value, error) {
	settled := make(chan js.Value, 1)
	var callback js.Func
	callback = js.FuncOf(func(_ js.Value, args []js.Value) any {
		settled <- args[0].Index(0)
		callback.Release()
		return nil
	})
	js.Global().Get("Promise").Call("allSettled", []any{promise}).Call("then", callback)
	select {
	case <-ctx.Done():
		return js.Value{}, ctx.Err()
	case outcome := <-settled:
		if outcome.Get("status").String() != "fulfilled" {
			return js.Value{}, errors.New(js.Global().Call("String", outcome.Get("reason")).String())
		}
		return outcome.Get("value"), nil
	}
}

// ignore keeps a promise's rejection out of the console.
func ignore(promise js.Value) { js.Global().Get("Promise").Call("allSettled", []any{promise}) }

func toJS(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

func fetchDescription(ctx context.Context, url string, _ []byte) ([]byte, error) {
	if !js.Global().Get("WebTransport").Truthy() {
		return nil, errNoWebTransport // an older browser, or a page that is neither on https nor on localhost
	}
	controller := js.Global().Get("AbortController").New()
	defer controller.Call("abort")
	response, err := await(ctx, js.Global().Call("fetch", url, map[string]any{"signal": controller.Get("signal")}))
	if err != nil {
		return nil, err
	}
	text, err := await(ctx, response.Call("text"))
	return []byte(text.String()), err
}

// A browserWebSocket is a pipe over the browser's WebSocket.
type browserWebSocket struct {
	socket   js.Value
	listener js.Func
	// in is filled by the browser's callback, which must not wait.
	in             *queue
	opened, closed chan struct{}
	closing        sync.Once
	buffer         []byte
}

var webSocketEvents = [...]string{"onopen", "onmessage", "onclose"}

func openWebSocket(ctx context.Context, url string, _ []byte) (pipe, error) {
	if !js.Global().Get("WebSocket").Truthy() {
		return nil, errors.New("this JavaScript runtime has no WebSocket")
	}
	socket, err := try(func() js.Value { return js.Global().Get("WebSocket").New(url, protocol) })
	if err != nil {
		return nil, err
	}
	p := &browserWebSocket{socket: socket, in: newQueue(maxReceiveDelay), opened: make(chan struct{}), closed: make(chan struct{})}
	p.listener = js.FuncOf(func(_ js.Value, args []js.Value) any {
		p.handle(args[0])
		return nil
	})
	socket.Set("binaryType", "arraybuffer")
	for _, name := range webSocketEvents {
		socket.Set(name, p.listener)
	}
	select {
	case <-p.opened:
		return p, nil
	case <-p.closed:
		return nil, errors.New("it was refused or could not be reached; the browser's console says which")
	case <-ctx.Done():
		p.abort()
		return nil, ctx.Err()
	}
}

func (p *browserWebSocket) handle(event js.Value) {
	switch event.Get("type").String() {
	case "open":
		close(p.opened)
	case "close":
		p.abort()
	case "message":
		data := event.Get("data")
		if data.Type() != js.TypeObject || data.Get("byteLength").Int() > maxDatagram {
			return
		}
		var datagram [maxDatagram]byte
		n := js.CopyBytesToGo(datagram[:], js.Global().Get("Uint8Array").New(data))
		p.in.push(time.Now(), datagram[:n])
	}
}

func (p *browserWebSocket) read() ([]byte, error) {
	for {
		var ok bool
		p.buffer, _, ok = p.in.pop(time.Now(), p.buffer[:0])
		switch {
		case ok:
			return p.buffer, nil
		case p.in.isClosed():
			return nil, io.EOF
		}
		<-p.in.ready
	}
}

func (p *browserWebSocket) write(datagram []byte) error {
	const stateOpen = 1
	if p.socket.Get("readyState").Int() != stateOpen {
		return io.ErrClosedPipe
	}
	if p.socket.Get("bufferedAmount").Int() <= maxBuffered {
		p.socket.Call("send", toJS(datagram))
	}
	return nil
}

// finish is abort, since the browser sends what it holds before it closes.
func (p *browserWebSocket) finish() { p.abort() }

func (p *browserWebSocket) abort() {
	p.closing.Do(func() {
		for _, name := range webSocketEvents {
			p.socket.Set(name, nil)
		}
		p.socket.Call("close")
		p.listener.Release()
		p.in.close()
		close(p.closed)
	})
}

// A browserWebTransport is a pipe over the browser's WebTransport.
type browserWebTransport struct {
	transport, reader, writer js.Value

	ctx    context.Context // ends with abort
	cancel context.CancelFunc
	halver halver
	joiner joiner
	buffer [1 + maxDatagram + 1]byte // with room to show that a datagram is too long
}

func openWebTransport(ctx context.Context, offer *webTransportDescription, _ []byte) (pipe, error) {
	var hashes []any
	for _, text := range offer.CertificateHashes {
		hash, err := hex.DecodeString(text)
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, map[string]any{"algorithm": "sha-256", "value": toJS(hash)})
	}
	options := map[string]any{"requireUnreliable": true, "congestionControl": "low-latency"}
	if hashes != nil {
		options["serverCertificateHashes"] = hashes
	}
	transport, err := try(func() js.Value { return js.Global().Get("WebTransport").New(offer.URL, options) })
	if err != nil {
		return nil, err
	}
	ignore(transport.Get("closed"))
	p := &browserWebTransport{transport: transport}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	if _, err = await(ctx, transport.Get("ready")); err == nil {
		_, err = try(p.openStreams)
	}
	if err != nil {
		p.abort()
		return nil, err
	}
	return p, nil
}

func (p *browserWebTransport) openStreams() js.Value {
	datagrams := p.transport.Get("datagrams")
	// The limits on the number of datagrams have two names, an older and a newer.
	for _, name := range [...]string{"incomingHighWaterMark", "outgoingHighWaterMark", "incomingMaxBufferedDatagrams", "outgoingMaxBufferedDatagrams"} {
		datagrams.Set(name, maxQueued)
	}
	datagrams.Set("incomingMaxAge", maxReceiveDelay.Milliseconds())
	datagrams.Set("outgoingMaxAge", maxSendDelay.Milliseconds())
	p.reader = datagrams.Get("readable").Call("getReader")
	if datagrams.Get("createWritable").Truthy() {
		p.writer = datagrams.Call("createWritable").Call("getWriter")
	} else {
		p.writer = datagrams.Get("writable").Call("getWriter")
	}
	return datagrams
}

func (p *browserWebTransport) read() ([]byte, error) {
	for {
		result, err := await(p.ctx, p.reader.Call("read"))
		if err != nil {
			return nil, err
		}
		if result.Get("done").Bool() {
			return nil, io.EOF
		}
		n := js.CopyBytesToGo(p.buffer[:], result.Get("value"))
		if datagram := p.joiner.add(p.buffer[:n]); datagram != nil {
			return datagram, nil
		}
	}
}

func (p *browserWebTransport) write(datagram []byte) error {
	switch room := p.writer.Get("desiredSize"); {
	case room.IsNull():
		return io.ErrClosedPipe
	case room.Float() <= 0: // the browser's queue is full, so the datagram is dropped
	case len(datagram) <= alwaysFits:
		ignore(p.writer.Call("write", toJS(p.halver.whole(datagram))))
	default:
		first, second := p.halver.halves(datagram)
		ignore(p.writer.Call("write", toJS(first)))
		ignore(p.writer.Call("write", toJS(second)))
	}
	return nil
}

func (p *browserWebTransport) finish() {
	time.Sleep(flushPause)
	p.abort()
}

func (p *browserWebTransport) abort() {
	p.cancel()
	_, _ = try(func() js.Value { return p.transport.Call("close") }) // it may be closed already
}
