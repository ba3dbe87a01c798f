//! A whole tick of the server in one call.

use std::{borrow::BorrowMut, io};

use turnstile_ecs::prelude::*;

use super::{Notice, Server, host::Host};
use crate::{
    components::{ClientId, LocalPlayer},
    error::TickError,
    inputs::Inputs,
    step::Step,
};

/// Carries a [`Server`]'s packets. It must keep connections apart, and deliver no damaged packet. It may lose,
/// repeat and reorder them.
pub trait ServerTransport {
    /// Tells the server who has [come](Server::connect) and [gone](Server::disconnect), and hands it the
    /// [packets](Server::receive) that have arrived.
    fn receive(&mut self, server: &mut Server) -> io::Result<()>;

    /// Sends one packet.
    fn send(&mut self, client: ClientId, packet: &[u8]);
}

/// The transport of a game that is played alone. Nobody can connect.
#[derive(Clone, Copy, Debug, Default)]
pub struct Offline;

impl ServerTransport for Offline {
    fn receive(&mut self, _: &mut Server) -> io::Result<()> {
        Ok(())
    }

    fn send(&mut self, _: ClientId, _: &[u8]) {}
}

impl Server {
    /// Does one tick: takes in what the clients have sent, runs `step`, and sends what has changed.
    ///
    /// `game` is the world, or something that holds it. With a `Scene`, `step` is `Scene::step`. To look into the
    /// game, it is `|scene: &mut Scene| inspector.run(scene)`.
    ///
    /// A client that has [joined](Notice::Joined) is sent nothing of the world until the next call, so there is
    /// time to [set its interest](Self::set_interest).
    ///
    /// # Errors
    /// If the transport or the step fails. The tick is still finished, and the next call returns its notices.
    pub fn serve<G: BorrowMut<World>>(
        &mut self,
        game: &mut G,
        transport: &mut (impl ServerTransport + ?Sized),
        mut step: impl Step<G>,
    ) -> Result<Vec<Notice>, TickError> {
        self.run_tick(game, transport, |_| (), &mut step)
    }

    /// [`serve`](Self::serve) for a host who plays, in the server's own world, as [`ClientId::HOST`].
    ///
    /// The host joins in the first call, like any client. Systems find its input in [`Inputs`], and its events
    /// and calls arrive in the next tick. It sees the whole world, with no delay. With [`Offline`], the same
    /// game is played alone.
    ///
    /// # Panics
    /// If `I` is not declared as the [`input`](crate::input).
    #[track_caller]
    pub fn play<I: Portable + Send + Sync + 'static, G: BorrowMut<World>>(
        &mut self,
        game: &mut G,
        transport: &mut (impl ServerTransport + ?Sized),
        input: impl FnOnce(&World) -> I,
        mut step: impl Step<G>,
    ) -> Result<Vec<Notice>, TickError> {
        let world = game.borrow_mut();
        step.schedule().into_iter().for_each(|it| it.setup(world));
        self.schema.meet_input::<I>(world);
        if self.host.is_none() {
            self.host = Some(Host::default());
            self.notices.push(Notice::Joined(ClientId::HOST));
            world.insert(LocalPlayer(Some(ClientId::HOST)));
        }
        let put_input = |world: &World| {
            let input = input(world);
            world.fetch_mut::<Inputs<I>>().by_client.insert(ClientId::HOST, input);
        };
        self.run_tick(game, transport, put_input, &mut step)
    }

    fn run_tick<G: BorrowMut<World>>(
        &mut self,
        game: &mut G,
        transport: &mut (impl ServerTransport + ?Sized),
        put_input: impl FnOnce(&World),
        step: &mut dyn Step<G>,
    ) -> Result<Vec<Notice>, TickError> {
        let world = game.borrow_mut();
        step.schedule().into_iter().for_each(|it| it.setup(world));
        let received = transport.receive(self).map_err(TickError::Transport);
        let notices = self.update(world);
        put_input(world);
        let stepped = step.run(game).map_err(TickError::Step);
        let world = game.borrow_mut();
        world.maintain();
        self.send(world, |client, packet| transport.send(client, packet));
        self.unreturned.extend(notices);
        received.and(stepped).map(|()| std::mem::take(&mut self.unreturned))
    }

    /// Sets each [`Smoothed`](crate::Smoothed) for the picture of a host who [plays](Self::play), between the last
    /// two ticks. `fraction` is how much of a tick has passed since the last one.
    pub fn interpolate(&self, world: &World, fraction: f32) {
        self.host.iter().for_each(|it| it.show(fraction));
        let time = (self.now - 2) as f64 + f64::from(fraction);
        self.schema
            .types
            .iter()
            .filter_map(|it| it.smoother)
            .for_each(|it| (it.show)(world, time, time));
    }
}
