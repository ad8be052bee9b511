//! Contexts and queues.

use std::ffi::CStr;
use std::sync::Mutex;

use super::*;
use crate::mock::Driver;

type Notify = unsafe extern "system" fn(*const c_char, usize, usize, usize);

/// Those of contexts with a closure, kept so that a test can call back after the release, as
/// drivers do.
static LISTENERS: Mutex<BTreeMap<Id, (Notify, usize)>> = Mutex::new(BTreeMap::new());

pub(super) struct Context {
    pub(super) devices: Vec<&'static Object>,
    properties: Vec<isize>,
}

entries! { |call, key|
    create clCreateContext(
        list: *const isize, count: u32, devices: *const &'static Object, notify: Notify, data: usize
    ) by (*devices) {
        let (devices, properties) = (array(devices, count).to_vec(), pairs(list).concat());
        let is_own = |device: &&Object| std::ptr::eq(device.driver(), devices[0].driver());
        call.check(devices.iter().all(is_own), "a device of another platform")?;
        let handles: Vec<_> = devices.iter().map(|device| device.address()).collect();
        let answers = answers![CL_CONTEXT_DEVICES => Answer::list(&handles)];
        let id = call.create(Context { devices, properties }, answers);
        call.entry(id).context = id;
        if data != 0 {
            LISTENERS.lock().unwrap().insert(id, (notify, data));
        }
        Ok(id)
    }
    create clCreateCommandQueue(context: Id, device: &'static Object, properties: u64) {
        call.queue(context, device, &[[CL_QUEUE_PROPERTIES.into(), properties]])
    }
    create clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR(
        context: Id, device: &'static Object, list: *const u64
    ) {
        call.queue(context, device, &pairs(list))
    }
    status clFlush(queue: Id) {
        call.get::<Queue>(queue)?;
        call.flush(queue);
        Ok(())
    }
    status clFinish(queue: Id) {
        call.get::<Queue>(queue)?;
        call.flush(queue).into_iter().for_each(|event| call.wait(event));
        Ok(())
    }
}

impl Call {
    fn queue(&mut self, context: Id, device: &'static Object, list: &[[u64; 2]]) -> Outcome<Id> {
        self.check_device(context, device)?;
        let extensions = device.answer(CL_DEVICE_EXTENSIONS)?.text();
        let mut properties = 0;
        for &[name, value] in list {
            let is_known = match name {
                CL_QUEUE_PRIORITY_KHR => extensions.contains("cl_khr_priority_hints"),
                CL_QUEUE_THROTTLE_KHR => extensions.contains("cl_khr_throttle_hints"),
                _ => {
                    properties = value;
                    name == u64::from(CL_QUEUE_PROPERTIES)
                }
            };
            self.check(is_known, "a property that the device does not have")?;
        }
        let answers = answers![
            CL_QUEUE_CONTEXT => context,
            CL_QUEUE_DEVICE => device.address(),
            CL_QUEUE_PROPERTIES => properties,
            CL_QUEUE_PROPERTIES_ARRAY => Answer::list(&[list.as_flattened(), &[0]].concat()),
        ];
        Ok(self.create(Queue { device, properties }, answers))
    }

    pub(super) fn check_device(&mut self, context: Id, device: &Object) -> Outcome {
        let has =
            self.get::<Context>(context)?.devices.iter().any(|own| std::ptr::eq(*own, device));
        self.check(has, "a device of another context")
    }

    /// The devices of the context that the call's objects are of.
    pub(super) fn devices(&mut self) -> Vec<&'static Object> {
        let context = self.context.expect("an object has been checked");
        self.data::<Context>(context).devices.clone()
    }
}

/// Calls the closure that `context` was made with, if it has one, as a driver would.
pub fn send_message(context: cl_context, message: &CStr) {
    let listener = LISTENERS.lock().unwrap().get(&Id(context.addr())).copied();
    if let Some((notify, data)) = listener {
        // SAFETY: the callback gets a C string, and the data that it was registered with.
        unsafe { notify(message.as_ptr(), 0, 0, data) };
    }
}

/// The property list that a live context was made with, without its end.
pub fn context_properties(context: cl_context) -> Vec<isize> {
    let id = Id(context.addr());
    Driver::owning(id).expect("the mock made it").lock().data::<Context>(id).properties.clone()
}
