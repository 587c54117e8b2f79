// Validates and plays files with gltf-validator, three.js and pixiv's VRM packages, and prints what they show as JSON.
// The argument is a JSON list of jobs {file, times, on}. With `on`, the file is a .vrma that plays on that VRM.
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const validator = require("gltf-validator");

// Only `require` looks on NODE_PATH, and the packages share one three.js only as modules.
const beside = (name, file) => import(pathToFileURL(path.join(path.dirname(require.resolve(name)), file)));

async function main() {
  const THREE = await beside("three", "three.module.js");
  const { GLTFLoader } = await beside("three", "../examples/jsm/loaders/GLTFLoader.js");
  const { VRMLoaderPlugin } = await beside("@pixiv/three-vrm", "three-vrm.module.js");
  const vrma = await beside("@pixiv/three-vrm-animation", "three-vrm-animation.module.js");

  function load(file, Plugin) {
    const loader = new GLTFLoader();
    loader.register(() => ({ name: "no pictures", loadTexture: async () => new THREE.Texture() }));
    if (Plugin) loader.register((parser) => new Plugin(parser));
    return loader.parseAsync(new Uint8Array(fs.readFileSync(file)).buffer, "");
  }

  function play(scene, clip, times, vrm) {
    const mixer = new THREE.AnimationMixer(scene);
    const action = mixer.clipAction(clip).setLoop(THREE.LoopOnce).play();
    action.clampWhenFinished = true;
    const shown = { poses: {}, morphs: {}, bounds: {}, gaze: [] };
    const note = (table, name, value) => (table[name] ??= []).push(value);
    for (const time of times) {
      mixer.setTime(time);
      vrm?.update(0);
      scene.updateMatrixWorld(true);
      scene.traverse((node) => {
        const name = node.userData.name;
        if (name === undefined) return;
        const rotation = node.getWorldQuaternion(new THREE.Quaternion());
        note(shown.poses, name, [...node.getWorldPosition(new THREE.Vector3()), ...rotation]);
        for (const [target, at] of Object.entries(node.morphTargetDictionary ?? {})) {
          note((shown.morphs[name] ??= {}), target, node.morphTargetInfluences[at]);
        }
        if (node.isSkinnedMesh) {
          const box = new THREE.Box3().setFromObject(node, true);
          note(shown.bounds, name, [[...box.min], [...box.max]]);
        }
      });
      if (vrm?.lookAt) shown.gaze.push([vrm.lookAt.yaw, vrm.lookAt.pitch]);
    }
    return shown;
  }

  async function run({ file, times, on }) {
    const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)), { maxIssues: 0 });
    const errors = report.issues.messages.filter((message) => message.severity === 0);
    const gltf = await load(file, vrma.VRMAnimationLoaderPlugin);
    const [animation] = gltf.userData.vrmAnimations ?? [];
    if (on) {
      const { vrm } = (await load(on, VRMLoaderPlugin)).userData;
      return { errors, ...play(vrm.scene, vrma.createVRMAnimationClip(animation, vrm), times, vrm) };
    }
    const values = (tracks) => Object.fromEntries([...tracks].map(([name, track]) => [name, [...track.values]]));
    const tracks = animation && {
      rotations: values(animation.humanoidTracks.rotation),
      translations: values(animation.humanoidTracks.translation),
      preset: values(animation.expressionTracks.preset),
      custom: values(animation.expressionTracks.custom),
      look: animation.lookAtTrack && [...animation.lookAtTrack.values],
    };
    return { errors, tracks, animations: gltf.animations.length, ...play(gltf.scene, gltf.animations[0], times) };
  }

  const results = [];
  for (const job of JSON.parse(process.argv[2])) results.push(await run(job));
  process.stdout.write(JSON.stringify(results));
}

main();
