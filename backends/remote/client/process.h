// gRPC's threads and locks do not survive a fork, so a child must keep away from it.

#ifndef DAVIT_BACKENDS_REMOTE_CLIENT_PROCESS_H_
#define DAVIT_BACKENDS_REMOTE_CLIENT_PROCESS_H_

namespace davit::remote::client {

// Starts no thread. It must come before the others.
void WatchForForks();

// Starts gRPC, for the rest of the process: stopping it could block an exit.
void StartNetworking();

// Whether a parent had started gRPC when it forked this process. If so, take no lock and destroy
// nothing that it made.
bool IsForkedChild();
void RefuseInForkedChild();

}  // namespace davit::remote::client

#endif  // DAVIT_BACKENDS_REMOTE_CLIENT_PROCESS_H_
