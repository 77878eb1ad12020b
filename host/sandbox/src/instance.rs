use irgym_process::interrupt;
use irgym_protocol::{Error, ErrorKind, Limits, Result};
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Engine, Store, Trap, UpdateDeadline, WasmCoreDump};

use crate::{Guest, Host, backtrace, bindings};

const LIVE_HANDLES: usize = 10_000;

/// A linker that has the imports of `irgym:core`.
pub fn linker<H: Host>(engine: &Engine) -> Result<Linker<Guest<H>>> {
    let mut linker = Linker::new(engine);
    bindings::irgym::core::log::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest).map_err(Error::system)?;
    Ok(linker)
}

/// A running plugin with a store of its own. `W` is the bindings of its world.
pub struct Instance<H: 'static, W> {
    store: Store<Guest<H>>,
    world: W,
}

impl<H: Host, W> Instance<H, W> {
    /// Start functions run here, so the limits already apply.
    pub fn new(
        component: &Component,
        name: &str,
        host: H,
        limits: Limits,
        instantiate: impl FnOnce(&mut Store<Guest<H>>) -> wasmtime::Result<W>,
    ) -> Result<Self> {
        let mut store = Store::new(component.engine(), Guest::new(name, host));
        store.limiter(|guest| &mut guest.memory);
        store.set_max_component_handles(LIVE_HANDLES);
        store.epoch_deadline_callback(|store| {
            interrupt::check()?;
            store.data().check_time().map(|()| UpdateDeadline::Continue(1))
        });
        let world = limited(&mut store, limits, instantiate)?;
        Ok(Self { store, world })
    }

    /// Calls an export. After an error the store is poisoned: drop the instance and make another.
    pub fn call<T>(
        &mut self,
        limits: Limits,
        call: impl FnOnce(&mut Store<Guest<H>>, &W) -> wasmtime::Result<T>,
    ) -> Result<T> {
        limited(&mut self.store, limits, |store| call(store, &self.world))
    }

    pub fn host(&mut self) -> &mut H {
        &mut self.store.data_mut().host
    }

    /// The bytes in the plugin's memories and tables. They never shrink.
    pub fn memory_used(&self) -> usize {
        self.store.data().memory.used
    }
}

fn limited<H: Host, T>(
    store: &mut Store<Guest<H>>,
    limits: Limits,
    call: impl FnOnce(&mut Store<Guest<H>>) -> wasmtime::Result<T>,
) -> Result<T> {
    store.data_mut().begin_call(limits);
    store.set_epoch_deadline(1);
    store.set_hostcall_fuel(limits.result);
    call(store).map_err(|cause| {
        if cause.downcast_ref::<Error>().is_some_and(|error| error.kind == ErrorKind::Interrupted) {
            return Error::interrupted();
        }
        let frames = backtrace::of(&cause, &*store);
        let guest = store.data_mut();
        let stopped = match cause.downcast_ref::<Trap>() {
            Some(Trap::StackOverflow) => "it went past the stack limit".into(),
            _ if cause.root_cause().to_string().contains("fuel allocated") => {
                format!("it went past the result limit of {} MiB", limits.result >> 20)
            }
            // What wasmtime has put on top is the backtrace.
            _ if cause.is::<WasmCoreDump>() => format!("{:.1000}", cause.root_cause().to_string()),
            _ => format!("{:.1000}", format!("{cause:#}")),
        };
        // A panic's message replaces the trap that follows it, but must not hide a limit.
        let why = match (guest.last_words.take(), cause.downcast_ref::<Trap>()) {
            (Some(last_words), Some(Trap::UnreachableCodeReached)) => format!("{last_words:.4000}"),
            (Some(last_words), _) => format!("{stopped}\n{last_words:.4000}"),
            (None, _) => stopped,
        };
        Error::plugin(why).note(frames).context(format_args!("the plugin {} was stopped", guest.name))
    })
}
