// Package deliberav1 has the messages of Delibera's gRPC API and its grpc-go
// clients, generated from the .proto files beside it. Connect clients are in
// package deliberav1connect. Neither imports the rest of this module.
package deliberav1
