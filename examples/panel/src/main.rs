//! Opens the inspector on a camp of guards. `panel 2500` has that many, with four fibers each.

mod camp;

use std::process::ExitCode;

use sinew::egui_0_38::Panel;

fn main() -> ExitCode {
    let Ok(guards) = std::env::args().nth(1).map_or(Ok(4), |count| count.parse()) else {
        eprintln!("usage: panel [NUMBER OF GUARDS]");
        return ExitCode::from(2);
    };
    let (mut scheduler, mut camp) = camp::start(guards);
    let mut panel = Panel::default();
    let window = egui::ViewportBuilder::default().with_inner_size([1200.0, 640.0]);
    let options = eframe::NativeOptions { viewport: window, ..Default::default() };

    let ended = eframe::run_ui_native("Sinew", options, move |ui, _| {
        scheduler.tick(&mut camp, ui.input(|input| input.stable_dt));
        egui::CentralPanel::default().show(ui, |ui| panel.show(ui, &scheduler));
        ui.ctx().request_repaint();
    });
    ended.inspect_err(|why| eprintln!("cannot open a window: {why}")).map_or(1, |()| 0).into()
}
