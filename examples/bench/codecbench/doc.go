// Package codecbench sets the generated codec of a typical component against vmihailenco/msgpack,
// which does the same work by reflection.
//
// There are two baselines: msgpack's Marshal and Unmarshal, as most programs call them, and the
// library tuned as far as it goes, with one reused Encoder and Decoder and structs as arrays. Each
// codec decodes a series of different values into one struct, so none gains from a string that
// it already holds.
package codecbench
