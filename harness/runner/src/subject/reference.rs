//! The reference agent, in this process.

use std::{sync::Arc, time::Duration};

use haltproof_agent::{Agent, Conclusion, Ports};
use haltproof_primitives::{Clock, Task};
use haltproof_sim::Party;
use http::header::AUTHORIZATION;

use super::{Played, RESTART_TIME};
use crate::{HarnessError, scenario::Plan, world::Stage};

/// Longer than the gateway's own limits for a provider and its alternate.
const GATEWAY_TIMEOUT: Duration = Duration::from_secs(60);

/// A kill drops the agent wherever it stands. The one that is started in its place has only the journal.
pub(crate) async fn run_reference(stage: &Stage, plan: &Plan, tasks: &[Task]) -> Result<Played, HarnessError> {
    let (policy, mut hold) = (&plan.policy, None);
    let wiring = stage.wiring(Party::Agent);
    let bearer = format!("Bearer {}", stage.api_key).try_into().expect("a key is ASCII");
    let ports = Ports {
        clock: Arc::new(stage.clock.clone()),
        entropy: Arc::new(stage.seed.child("agent").entropy()),
        door: stage.door.clone(),
        journal: stage.journal.clone(),
        chains: wiring.chains(stage.chain_ids()),
        gateway: wiring.endpoint(Party::Gateway, GATEWAY_TIMEOUT).with_header(AUTHORIZATION, bearer),
        lifi: wiring.lifi(),
        relay: wiring.relay(),
        hyperliquid: wiring.hyperliquid(),
        seller: wiring.endpoint(Party::Seller, GATEWAY_TIMEOUT),
        user: wiring.endpoint(Party::User, policy.patience()),
    };
    let agent = Agent { ports, policy: policy.clone(), signer: stage.signer.clone(), session: stage.session.clone() };
    loop {
        tokio::select! {
            biased;
            () = stage.world.agent_killed.notified() => stage.clock.sleep(RESTART_TIME).await,
            Conclusion { report, records } = agent.run("intent", tasks) => {
                let played = Played { records, hold, ..Played::now(stage, Some(report)).await? };
                hold = stage.release(plan, &played).await?;
                if hold.is_none() {
                    return Ok(played);
                }
            }
        }
    }
}
