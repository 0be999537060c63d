//! Scenario time, which jumps to the next deadline whenever every party is parked.
//!
//! Tokio's paused clock cannot do this job: it also jumps while a call to Anvil or wiremock is in flight.

use std::{
    collections::BTreeMap,
    future::poll_fn,
    mem,
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
    time::{Duration, Instant, UNIX_EPOCH},
};

use futures::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use haltproof_primitives::{Clock, Timestamp};
use parking_lot::Mutex;
use tokio::sync::watch;

/// How long the driver may run without letting the runtime, and so the watchdog, have a turn.
const ROUNDS_A_TURN: usize = 1024;

#[derive(Clone)]
pub struct ScenarioClock(Arc<Shared>);

struct Shared(Mutex<State>);

#[derive(Default)]
struct State {
    now: Timestamp,
    /// Set when time follows the wall instead.
    wall: Option<Wall>,
    /// Keyed by deadline, then by age, so that sleepers wake in one order on every run.
    sleepers: BTreeMap<(Timestamp, u64), Waker>,
    sleeps_begun: u64,
    busy: usize,
    spawned: Vec<BoxFuture<'static, ()>>,
    woken: bool,
    /// Set while the driver waits on real work.
    driver: Option<Waker>,
}

struct Wall {
    /// The instant at which it was `now`.
    began: Instant,
    /// Its end tells real sleeps that time has left the wall.
    followed: watch::Sender<()>,
}

/// Time stands still while one of these lives.
#[must_use]
pub struct Busy(Arc<Shared>);

impl ScenarioClock {
    pub fn starting_at(now: Timestamp) -> Self {
        Self(Arc::new(Shared(Mutex::new(State { now, ..State::default() }))))
    }

    /// A clock for subjects that keep their own time. Its sleeps are real.
    pub fn on_the_wall() -> Self {
        let now = Timestamp::default() + UNIX_EPOCH.elapsed().unwrap_or_default();
        let wall = Some(Wall { began: Instant::now(), followed: watch::Sender::new(()) });
        Self(Arc::new(Shared(Mutex::new(State { now, wall, ..State::default() }))))
    }

    /// From here on time jumps, also for the sleeps that have begun. For when no one is left who keeps their own.
    pub fn leave_the_wall(&self) {
        let mut state = self.0.0.lock();
        state.now = state.present();
        let wall = state.wall.take();
        // Dropping it wakes the sleepers, which takes the lock.
        drop(state);
        drop(wall);
    }

    /// Marks real work, such as a call over a socket, that takes no scenario time.
    pub fn busy(&self) -> Busy {
        self.0.0.lock().busy += 1;
        Busy(self.0.clone())
    }

    /// Runs `task` beside the future that [`drive`](Self::drive) was given, whatever becomes of the caller.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.0.lock().spawned.push(Box::pin(task));
        self.0.wake_by_ref();
    }

    /// Runs `main` and all that it spawns, moving time whenever nothing else can happen.
    pub async fn drive<T>(&self, main: impl Future<Output = T>) -> T {
        let mut main = pin!(main);
        let mut tasks = FuturesUnordered::new();
        let waker = Waker::from(self.0.clone());
        let rounds = poll_fn(|runtime| {
            let context = &mut Context::from_waker(&waker);
            for _ in 0..ROUNDS_A_TURN {
                self.0.begin_round();
                if let Poll::Ready(result) = main.as_mut().poll(context) {
                    return Poll::Ready(result);
                }
                tasks.extend(mem::take(&mut self.0.0.lock().spawned));
                while let Poll::Ready(Some(())) = tasks.poll_next_unpin(context) {}
                if !self.0.find_work(runtime.waker()) {
                    return Poll::Pending;
                }
            }
            runtime.waker().wake_by_ref();
            Poll::Pending
        });
        // Out of budget, Tokio's own futures would look parked, and time would jump past them.
        tokio::task::unconstrained(rounds).await
    }
}

impl State {
    fn present(&self) -> Timestamp {
        self.now + self.wall.as_ref().map(|wall| wall.began.elapsed()).unwrap_or_default()
    }
}

impl Shared {
    fn begin_round(&self) {
        let mut state = self.0.lock();
        state.woken = false;
        state.driver = None;
    }

    /// Whether another round would achieve anything. If not, `driver` is woken when it would.
    fn find_work(&self, driver: &Waker) -> bool {
        let mut state = self.0.lock();
        if state.woken {
            return true;
        }
        if state.busy == 0
            && let Some(((deadline, _), sleeper)) = state.sleepers.pop_first()
        {
            state.now = state.now.max(deadline);
            drop(state);
            sleeper.wake();
            return true;
        }
        state.driver = Some(driver.clone());
        false
    }
}

impl Wake for Shared {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut state = self.0.lock();
        state.woken = true;
        let driver = state.driver.take();
        drop(state);
        if let Some(driver) = driver {
            driver.wake();
        }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.0.lock().busy -= 1;
        self.0.wake_by_ref();
    }
}

impl Clock for ScenarioClock {
    fn now(&self) -> Timestamp {
        self.0.0.lock().present()
    }

    fn sleep(&self, span: Duration) -> BoxFuture<'static, ()> {
        let mut state = self.0.0.lock();
        state.sleeps_begun += 1;
        let key = (if span.is_zero() { state.now } else { state.present() + span }, state.sleeps_begun);
        let sleep = Sleep { clock: self.0.clone(), key };
        let Some(wall) = state.wall.as_ref().filter(|_| !span.is_zero()) else { return Box::pin(sleep) };
        let (mut followed, real) = (wall.followed.subscribe(), tokio::time::sleep(span));
        Box::pin(async move {
            tokio::select! {
                biased;
                () = real => {}
                _ = followed.changed() => sleep.await,
            }
        })
    }
}

struct Sleep {
    clock: Arc<Shared>,
    key: (Timestamp, u64),
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let mut state = self.clock.0.lock();
        if state.now >= self.key.0 {
            return Poll::Ready(());
        }
        state.sleepers.insert(self.key, context.waker().clone());
        Poll::Pending
    }
}

impl Drop for Sleep {
    /// A deadline that no one waits for must not pull time forward.
    fn drop(&mut self) {
        let _waker = self.clock.0.lock().sleepers.remove(&self.key);
    }
}

#[cfg(test)]
mod tests {
    use futures::future::{join, join_all};

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test]
    async fn parallel_sleeps_overlap() {
        let clock = ScenarioClock::starting_at(Timestamp(0));
        clock.drive(join_all((0..10).map(|_| clock.sleep(2 * SECOND)))).await;
        assert_eq!(clock.now(), Timestamp::from_secs(2));
    }

    #[tokio::test]
    async fn a_real_sleep_jumps_once_the_wall_is_left() {
        let clock = ScenarioClock::on_the_wall();
        let began = clock.now();
        clock.drive(join(clock.sleep(3600 * SECOND), async { clock.leave_the_wall() })).await;
        assert!(clock.now().since(began) >= 3600 * SECOND);
    }

    #[tokio::test]
    async fn time_stands_still_during_real_work() {
        let clock = ScenarioClock::starting_at(Timestamp(0));
        let work = async {
            let _busy = clock.busy();
            tokio::task::spawn_blocking(|| std::thread::sleep(Duration::from_millis(5))).await.unwrap();
            clock.now()
        };
        let (finished_at, ()) = clock.drive(join(work, clock.sleep(SECOND))).await;
        assert_eq!((finished_at, clock.now()), (Timestamp(0), Timestamp::from_secs(1)));
    }

    #[tokio::test]
    async fn a_limit_is_met_exactly_and_then_forgotten() {
        let clock = ScenarioClock::starting_at(Timestamp(0));
        let shared: &dyn Clock = &clock;
        let results = clock.drive(async {
            let on_time = shared.within(SECOND, async { shared.sleep(SECOND).await }).await;
            let late = shared.within(SECOND, shared.sleep(60 * SECOND)).await;
            (on_time, late)
        });
        assert_eq!(results.await, (Some(()), None));
        assert!(clock.0.0.lock().sleepers.is_empty());
    }
}
