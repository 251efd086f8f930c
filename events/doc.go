// Package events carries typed events, within a world and across the network.
//
// Each world has one [Bus]. Local events are any Go type:
//
//   - [Subscribe] and [Raise] for a broadcast;
//   - [SubscribeOn] and [RaiseOn] for an event directed at an entity, which reaches the handlers of the components that
//     it has.
//
// Network events are declared with //tickwire:event, which generates their codec:
//
//   - [Send] sends one from the server to an [Audience];
//   - [SendToServer] sends one from a client to the server;
//   - [Receive] handles one, and identifies the sender.
//
// A network event that is declared with reply= is a request:
//
//   - [Ask] and [AskClient] send one, and report its reply or error exactly once;
//   - [Answer] handles one at once, and [AnswerLater] can reply later, from any goroutine;
//   - [Timeout] limits the wait, and [RefusalError] carries a handler's error.
//
// [Connect], [Link] and [Network] are only for carrying events over a transport of your own.
//
// A bus belongs to its world's goroutine.
package events
