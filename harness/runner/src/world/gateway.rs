//! The gateway as a process that can be killed.

use std::sync::Arc;

use haltproof_gateway::{Config, Gateway, InProcess, Ports};
use haltproof_primitives::{
    Transport,
    transport::{Request, Response},
};
use parking_lot::Mutex;
use tokio::sync::Notify;

#[derive(Default)]
pub(super) struct HostedGateway {
    running: Mutex<Option<(Arc<Gateway>, Config, Ports)>>,
    killed: Notify,
}

impl HostedGateway {
    pub(super) fn start(&self, config: Config, ports: Ports) -> Arc<Gateway> {
        let gateway = Arc::new(Gateway::new(config.clone(), ports.clone()));
        *self.running.lock() = Some((gateway.clone(), config, ports));
        gateway
    }

    /// Requests in flight end where they stand. Only the store is kept.
    pub(super) fn restart(&self) {
        if let Some((config, ports)) = self.stop() {
            self.start(config, ports);
        }
    }

    pub(super) fn stop(&self) -> Option<(Config, Ports)> {
        self.killed.notify_waiters();
        self.running.lock().take().map(|(_, config, ports)| (config, ports))
    }

    pub(super) async fn serve(&self, request: Request) -> Option<Response> {
        let gateway = InProcess(self.running.lock().as_ref()?.0.clone());
        tokio::select! {
            biased;
            () = self.killed.notified() => None,
            response = gateway.send(request) => response.ok(),
        }
    }
}
