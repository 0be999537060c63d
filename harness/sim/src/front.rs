//! The front: it records every call between parties and applies the fault plan to it.

use std::sync::Arc;

use alloy::primitives::Address;
use async_trait::async_trait;
use bytes::Bytes;
use futures::{channel::oneshot, future::join_all};
use haltproof_primitives::{
    Clock, Transport, TransportError,
    transport::{Request, Response},
};
use parking_lot::Mutex;
use serde_json::{json, value::RawValue};
use tokio::sync::RwLock;

use crate::{
    Crossing, Fault, Heard, Moment, Party, Reply, RpcCall, ScenarioClock, Trigger,
    fault::Progress,
    point::{http_action, names, rpc_action, seller_action, venue_action},
    rpc::invalid_request,
};

/// What stands behind the front.
#[async_trait]
pub trait World: Send + Sync + 'static {
    type Effect: Send + Sync;

    /// The gateway tool that a request calls.
    fn tool_name(&self, request: &Request) -> Option<&'static str>;

    /// Worlds use real chain ids, so only keys that the harness issued may sign in them.
    fn issued(&self, signer: Address) -> bool;

    /// Has `to` answer, under the effects that steer a request. `None` is a closed connection.
    async fn serve(
        &self,
        to: Party,
        request: &Request,
        call: Option<&RpcCall>,
        effects: &[&Self::Effect],
    ) -> Option<Response>;

    /// Carries out an effect once its point has answered. False if there was nothing for it to act on.
    async fn apply(&self, effect: &Self::Effect) -> bool;
}

pub struct Front<W: World> {
    world: Arc<W>,
    clock: ScenarioClock,
    faults: Vec<Fault<W::Effect>>,
    record: Mutex<Record>,
    /// Each call in flight holds a share.
    in_flight: Arc<RwLock<()>>,
}

struct Record {
    /// `None` when no one will judge them.
    crossings: Option<Vec<Crossing>>,
    progress: Vec<Progress>,
    ticks: u64,
    /// No fault meets any call from here on.
    lifted: bool,
}

/// A call that has been recorded, and has yet to be served.
struct Admitted {
    index: usize,
    to: Party,
    request: Arc<Request>,
    call: Option<RpcCall>,
    faults: Vec<usize>,
}

impl<W: World> Front<W> {
    pub fn new(world: Arc<W>, clock: ScenarioClock, faults: Vec<Fault<W::Effect>>) -> Arc<Self> {
        let progress = vec![Progress::default(); faults.len()];
        let record = Record { crossings: Some(Vec::new()), progress, ticks: 0, lifted: false };
        Arc::new(Self { world, clock, faults, record: Mutex::new(record), in_flight: Arc::default() })
    }

    /// Drops the evidence log, and keeps none from now on.
    pub fn stop_recording(&self) {
        self.record.lock().crossings = None;
    }

    /// The only way for `from` to reach `to`.
    pub fn link(self: &Arc<Self>, from: Party, to: Party) -> Arc<dyn Transport> {
        Arc::new(Link { front: self.clone(), from, to })
    }

    /// Fires each timed fault as its time comes.
    pub async fn run_timetable(&self) {
        let timed = self.faults.iter().enumerate().map(async |(index, fault)| {
            if let Trigger::At(offset) = fault.trigger {
                self.clock.sleep(offset).await;
                let lifted = self.record.lock().lifted;
                let fired = !lifted && self.apply(fault).await;
                self.record.lock().progress[index].fired = fired;
            }
        });
        join_all(timed).await;
    }

    pub fn lift_faults(&self) {
        self.record.lock().lifted = true;
    }

    /// Waits for the calls that outlived their callers.
    pub async fn quiesce(&self) {
        drop(self.in_flight.write().await);
    }

    pub fn moment(&self) -> Moment {
        let mut record = self.record.lock();
        record.ticks += 1;
        Moment { tick: record.ticks, at: self.clock.now() }
    }

    pub fn take_crossings(&self) -> Vec<Crossing> {
        self.record.lock().crossings.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn has_seen(&self, wanted: impl Fn(&Crossing) -> bool) -> bool {
        self.record.lock().crossings.iter().flatten().any(wanted)
    }

    /// The faults that never took effect, by their place in the plan.
    pub fn unfired(&self) -> Vec<usize> {
        let record = self.record.lock();
        (0..self.faults.len()).filter(|&index| !record.progress[index].fired).collect()
    }

    async fn cross(self: &Arc<Self>, from: Party, to: Party, request: Request) -> Result<Response, TransportError> {
        let admitted = match self.admit(from, to, request) {
            Ok(admitted) => admitted,
            Err(refusal) => return Ok(*refusal),
        };
        let (index, front, share) = (admitted.index, self.clone(), self.in_flight.clone().try_read_owned());
        let (sender, receiver) = oneshot::channel();
        // Detached, as on a network: a request does not vanish because its caller died or gave up.
        self.clock.spawn(async move {
            let _share = share;
            let _unheard = sender.send(front.carry(admitted).await);
        });
        let response = receiver.await.ok().flatten().ok_or(TransportError::Closed)?;
        let heard = Heard { when: self.moment(), reply: Reply::from(&response) };
        self.amend(index, |crossing| crossing.heard = Some(heard));
        Ok(response)
    }

    fn admit(&self, from: Party, to: Party, mut request: Request) -> Result<Admitted, Box<Response>> {
        let is_rpc = matches!(to, Party::Chain(_));
        let call = is_rpc.then(|| serde_json::from_slice::<RpcCall>(request.body()).ok()).flatten();
        let signed = call.as_ref().and_then(RpcCall::signed_transaction);
        let kind = (to == Party::Hyperliquid).then(|| venue_action(request.body())).flatten();
        let actions = match (&call, to) {
            (Some(call), _) => [rpc_action(call, signed.as_ref()), Some(call.method.as_str())],
            (None, Party::Gateway) => [self.world.tool_name(&request), None],
            (None, Party::Seller) => [Some(seller_action(request.headers())), None],
            (None, _) => [kind.as_deref(), http_action(to, request.uri().path())],
        };
        let points = names(to, &actions.into_iter().flatten().collect::<Vec<_>>());
        let refusal = match (&call, &signed) {
            (Some(call), Some(signed)) if !self.world.issued(signed.signer) => {
                // The signature may be good on the real chain, so the log does not keep it.
                *request.body_mut() = Bytes::new();
                Some(call.refuse(json!({ "code": -32003, "message": "only keys that Haltproof issued may sign here" })))
            }
            (None, _) if is_rpc => Some(invalid_request()),
            _ => None,
        };

        let (arrived, request) = (self.moment(), Arc::new(request));
        let Record { crossings, progress, lifted, .. } = &mut *self.record.lock();
        let meets = |&index: &usize| !*lifted && self.faults[index].trigger.meets(&mut progress[index], from, &points);
        let faults: Vec<usize> = (0..self.faults.len()).filter(meets).collect();
        let index = crossings.as_ref().map_or(0, Vec::len);
        let admitted = Admitted { index, to, request: request.clone(), call, faults: faults.clone() };
        let heard = refusal.as_ref().map(|refusal| Heard { when: arrived, reply: refusal.into() });
        if let Some(crossings) = crossings {
            crossings.push(Crossing { arrived, from, to, points, request, signed, faults, answer: None, heard });
        }
        refusal.map_or(Ok(admitted), |refusal| Err(Box::new(refusal)))
    }

    async fn carry(&self, Admitted { index, to, request, call, faults }: Admitted) -> Option<Response> {
        let met = || faults.iter().map(|&fault| &self.faults[fault]);
        self.clock.sleep(met().map(|fault| fault.interference.delay).sum()).await;

        let mut early = Vec::new();
        for fault in met() {
            early.push(!fault.before || self.apply(fault).await);
        }
        let mut reply = None;
        if !met().any(|fault| fault.interference.stops_request()) {
            let effects: Vec<_> = met().flat_map(|fault| &fault.effects).collect();
            reply = self.world.serve(to, &request, call.as_ref(), &effects).await;
            self.amend(index, |crossing| crossing.answer = reply.as_ref().map(Reply::from));
        }
        for ((&index, fault), early) in faults.iter().zip(met()).zip(early) {
            let distorted = fault.interference.distort(&mut reply, call.as_ref());
            let late = fault.before || self.apply(fault).await;
            self.record.lock().progress[index].fired |= early && distorted && late;
        }
        reply
    }

    fn amend(&self, index: usize, change: impl FnOnce(&mut Crossing)) {
        if let Some(crossings) = &mut self.record.lock().crossings {
            change(&mut crossings[index]);
        }
    }

    /// Whether every effect found something to act on.
    async fn apply(&self, fault: &Fault<W::Effect>) -> bool {
        let mut whole = true;
        for effect in &fault.effects {
            whole &= self.world.apply(effect).await;
        }
        whole
    }
}

struct Link<W: World> {
    front: Arc<Front<W>>,
    from: Party,
    to: Party,
}

#[async_trait]
impl<W: World> Transport for Link<W> {
    async fn send(&self, request: Request) -> Result<Response, TransportError> {
        let is_batch = matches!(self.to, Party::Chain(_)) && request.body().trim_ascii_start().starts_with(b"[");
        let batch = is_batch.then(|| serde_json::from_slice::<Vec<Box<RawValue>>>(request.body()).ok()).flatten();
        let Some(calls) = batch.filter(|calls| !calls.is_empty()) else {
            return self.front.cross(self.from, self.to, request).await;
        };
        // Each call of a batch crosses alone, so that none hides from a fault or from the log.
        let parts = calls.iter().map(|call| request.clone().map(|_| Bytes::copy_from_slice(call.get().as_bytes())));
        let mut answers = Vec::new();
        for answer in join_all(parts.map(|part| self.front.cross(self.from, self.to, part))).await {
            match answer? {
                answer if answer.status().is_success() => answers.push(answer.into_body()),
                failure => return Ok(failure),
            }
        }
        Ok(Response::new([b"[".as_slice(), &answers.join(b",".as_slice()), b"]"].concat().into()))
    }
}
