"""Working draft of the batched twin."""
import math
from types import SimpleNamespace as NS
import numpy as np, torch
from scipy.stats import rankdata
from scipy.spatial.distance import cdist
from torch.optim.adam import adam
from coflab.surrogate.similarity import Slot, squared_distances, _scaled, products
from coflab.arrays import LAYOUT
L=math.log
# centre, sd
KNOBS=dict(signal=(.5,.5),relevance=(.05,.45),growth=(.25,.3),relevance_sd=(L(.42),.4),share_sd=(L(.7),.4),
 descriptors=(L(.12),.9),layout=(L(.19),.7),levels=(L(.14),.8),fragments=(L(.36),.6),linear=(L(.02),1),groups=(L(.008),1),
 l_descriptors=(-.1,.4),l_layout=(L(1.7),.4),l_levels=(L(1.4),.4),
 slopes=(L(.06),.8),additive=(L(.5),.8),noise=(-3.8,.6),noise_slope=(.1,.3),rank_share=(.58,.2),convex=(0,.18),number=(-.4,.5),l_number=(.3,.4),prop=(-1.1,.6),
 b0=(.85,.35),bz=(.5,.35),bn=(-.15,.4),bskew=(0,.2),bfit=(0,.6),bunk=(0,.8),bgap=(0,.4),blast=(0,.4),bmass=(0,.3),bmin=(.25,.2),amp=(.15,.14),pw=(-.15,.25),teach=(1,.8),tn=(0,.8),record=(.1,.2),fan=(.2,.6),spread=(0,.7),nar=(0,1.2))
SMOOTH=['descriptors','layout','levels']; FIXED=['fragments','linear','groups']
T=lambda a: torch.tensor(np.asarray(a),dtype=torch.float32)
def mat(r):
    r=r*5**.5; return (1+r*(1+r/3))*torch.exp(-r)
class Part:
    def __init__(s,c):
        slot=Slot.of(c); s.m=len(slot); s.mol=c.fragments is not None; s.cat=c.is_category
        d=[np.sqrt(squared_distances(f,f)) for f in slot.families]; s.slopes=T(slot.slopes(slot))
        if s.mol:
            k=slot.kernels(slot)
            s.fixed=T(k[4:]).permute(1,0,2).contiguous()
        elif not s.cat: d=[d[0],d[0]/3]
        s.d=T(np.array(d)).permute(1,0,2).contiguous()
    def bases(s,at,k):  # (B,q) -> (B,J,q,m)
        d=s.d[at]
        if s.cat: return (d<.5).float().transpose(1,2)
        if not s.mol: return mat(d/k.l_number.exp()[:,None,None,None]).transpose(1,2)
        d=d/k.ls[:,None,:,None]; o=mat(d)
        return torch.cat([o,s.fixed[at]],2).transpose(1,2)
    def prior(s,k):
        B=len(k.signal)
        if s.cat: return torch.full((B,),-.2),torch.zeros(B,1)
        if not s.mol: return k.number,torch.zeros(B,2)
        return k.relevance+k.growth*L(min(s.m,100)/12),torch.stack([getattr(k,n) for n in SMOOTH+FIXED],1)
class Table:
    def __init__(s,task):
        s.parts=[Part(c) for c in task.space.components]; s.at=torch.tensor(task.rows.parts.T.copy()); s.props=T(task.rows.properties)
        g=task.gain; s.gain=g; s.N=len(g); s.hit=g>=np.quantile(g,.98)
        q=(s.N-rankdata(g,'max')+.5+.25*(rankdata(g,'max')-rankdata(g,'min')))/s.N; s.soft=1/(1+(q/.022)**3); m=np.median(g); s.best=(g-m)/((g.max()-m) or 1)
def std(x): return (x-x.mean(1,keepdim=True))/(x.std(1,correction=0,keepdim=True)+1e-9)
def warp(y,k):
    n=y.shape[1]; p=((y[:,:,None]>y[:,None]).sum(2)+.5*(y[:,:,None]==y[:,None]).sum(2))/n
    r=k.rank_share.clamp(0,1)[:,None]; w=std((1-r)*std(y)+r*std(torch.special.ndtri(p)))
    c=torch.where(k.convex.abs()<1e-3,1e-3,k.convex)[:,None]
    return std(torch.expm1(c*w)/c)
def run(t,k,seeds,noise,rounds=7,first=None,hook=None,left=None):
    B=len(seeds); k=NS(**vars(k)); k.ls=torch.stack([getattr(k,'l_'+n) for n in SMOOTH],1).exp(); c=len(t.parts); N=t.N; ar=torch.arange(B)
    told=T([t.gain/np.abs(t.gain).max()*(1+noise*np.random.default_rng([s,1]).standard_normal(N)) for s in seeds])
    picks=torch.tensor(np.array([np.random.default_rng(s).choice(N,8,replace=False) for s in seeds]))
    gum=T([np.random.default_rng([s,5]).gumbel(size=N) for s in seeds])
    pri=[p.prior(k) for p in t.parts]; P=t.props.shape[1]
    if P: pri.append((k.prop,torch.tensor([.15]+[.1/P]*P).log().expand(B,-1)))
    sizes=[p[1].shape[1] for p in pri]; F=len(pri)
    mean=torch.cat([k.signal[:,None],k.additive[:,None],k.noise[:,None],k.noise[:,None],torch.stack([p[0] for p in pri],1),*[p[1] for p in pri]],1)
    sd=torch.cat([torch.tensor([.8,.7,1.5,1.5]).expand(B,-1),k.relevance_sd.exp()[:,None].expand(B,F),k.share_sd.exp()[:,None].expand(B,sum(sizes))],1)
    seen=[torch.zeros(B,z,0,p.m) for z,p in zip(sizes,t.parts)]; slope=(k.slopes.exp()/c)[:,None,None]; lev=torch.ones(B,1,1)
    def unpack(th):
        rel=th[:,4:4+F].sigmoid()
        return th[:,0].exp()[:,None,None],th[:,1].exp()[:,None,None]/c,rel,[rel[:,i,None]*l.softmax(1) for i,l in enumerate(th[:,4+F:].split(sizes,1))]
    for rd in range(rounds):
        n=picks.shape[1]; y=warp(told.gather(1,picks),k); at=[a[picks] for a in t.at]
        seen=[torch.cat([s,p.bases(a[:,-8:],k)],2) for s,p,a in zip(seen,t.parts,at)]
        tb=[s.gather(3,a[:,None,None].expand(B,s.shape[1],n,n)).flatten(2) for s,a in zip(seen,at)]
        sl=slope*sum(p.slopes[a[:,:,None],a[:,None]] for p,a in zip(t.parts,at))
        if P:
            pp=t.props[picks]; X=((t.props-pp.mean(1,keepdim=True))/(pp.std(1,correction=0,keepdim=True)+1e-6)).clamp(-4,4)/(2*P)**.5; x=X[ar[:,None],picks]
            xt=x.transpose(1,2); tb.append(torch.cat([torch.exp(-torch.cdist(x,x)**2/4.5)[:,None],2*P*xt[...,None]*xt[:,:,None]],1).flatten(2))
        het=torch.exp(-k.noise_slope[:,None]*y)
        def K(th):
            v,add,rel,sh=unpack(th); mix=[torch.bmm(s[:,None],b).view(B,n,n) for s,b in zip(sh,tb)]
            tot=mix[0]+(1-rel[:,0,None,None])
            for i in range(1,F): tot=tot*(mix[i]+(1-rel[:,i,None,None]))
            tot=v*torch.addcmul(tot+sl,add,sum(mix[1:c],mix[0]))+lev
            return tot+torch.diag_embed(2e-3+th[:,2:4].exp().sum(1,keepdim=True)*het)
        th=mean.clone().requires_grad_(); m1,m2,cnt=[torch.zeros_like(mean)],[torch.zeros_like(mean)],[torch.zeros(())]; S=12
        for st in range(S):
            C=K(th)
            with torch.no_grad():
                R=torch.linalg.solve_triangular(torch.linalg.cholesky_ex(C)[0],torch.eye(n),upper=False); I=R.mT@R; al=I@y[...,None]; G=torch.baddbmm(I,al,al.mT,beta=.5,alpha=-.5)
            g=torch.autograd.grad(C,th,G)[0]
            with torch.no_grad(): adam([th],[(g+(th-mean)/sd**2).nan_to_num()],m1,m2,[],cnt,lr=.55*(1-st/S),beta1=.5,beta2=.95,eps=.3,weight_decay=0,amsgrad=False,maximize=False)
        th=th.detach(); v,add,rel,sh=unpack(th); nz=2e-3+th[:,2:4].exp().sum(1,keepdim=True)*torch.exp(-k.noise_slope[:,None])
        R=torch.linalg.solve_triangular(torch.linalg.cholesky_ex(K(th))[0],torch.eye(n),upper=False)
        def prior(rows,bases=None):
            tot=rest=None
            for i,(p,a) in enumerate(zip(t.parts,t.at)):
                b=bases[i] if bases else p.bases(a[rows],k); mix=(sh[i][:,:,None,None]*b).sum(1)
                f=mix+(1-rel[:,i,None,None]); f=(f*v if i==0 else f).flatten(0,1).index_select(1,a); g=(v*(add*mix+slope*p.slopes[a[rows]])+(lev if i==0 else 0)).flatten(0,1).index_select(1,a)
                tot,rest=(f,g) if i==0 else (tot.mul_(f),rest.add_(g))
            tot=tot.view(B,-1,N)
            if P:
                x=X[ar[:,None],rows]; tot*=torch.baddbmm(torch.cdist(x,X).square_().div_(-4.5).exp_().mul_(sh[c][:,:1,None]),2*P*x*sh[c][:,None,1:],X.mT).add_(1-rel[:,c,None,None])
            return tot.add_(rest.view(B,-1,N))
        tot,rest=1,0
        for i,(p,a) in enumerate(zip(t.parts,t.at)):
            dg=torch.ones(sizes[i],p.m)
            if p.mol: dg[3:]=p.fixed.diagonal(dim1=0,dim2=2)
            mix=sh[i]@dg; tot=tot*(mix+1-rel[:,i,None])[:,a]; rest=rest+(add[:,0]*mix+slope[:,0]*p.slopes.diagonal())[:,a]
        if P: tot=tot*(1-rel[:,c,None]+sh[c][:,:1]+2*P*(X*X*sh[c][:,None,1:]).sum(2))
        E=R@prior(picks,seen); mu=((R@y[...,None]).mT@E)[:,0]; var=(v[:,0]*(tot+rest)+lev[:,0]-torch.linalg.vector_norm(E,dim=1)**2).clamp_min(1e-6); s0=var.sqrt()
        lo,hi=torch.zeros(B,1)-1,torch.zeros(B,1)+7
        for _ in range(9):
            tau=(lo+hi)/2; up=torch.special.ndtr((mu-tau)/s0).mean(1,keepdim=True)>.02; lo,hi=torch.where(up,tau,lo),torch.where(up,hi,tau)
        tau=(lo+hi)/2; ban=torch.zeros(B,N).scatter_(1,picks,-1e9)
        tr=tau+k.record[:,None]*(mu.gather(1,picks).amax(1,keepdim=True)-tau).clamp_min(0)
        z=-((mu-tr)/s0+ban).topk(8)[0].mean(1,keepdim=True)
        I=R.mT@R; res=(I@y[...,None])[...,0]/I.diagonal(dim1=1,dim2=2); raw=std(told.gather(1,picks)); ph=torch.special.ndtr((mu-tau)/s0+ban)
        sig=dict(bz=z-.6,bn=torch.full((B,1),L(n/26)),bskew=(raw**3).mean(1,keepdim=True).clamp(-2,2)-.4,bfit=(res**2).mean(1,keepdim=True).clamp_max(1.3)-.55,bunk=s0.mean(1,keepdim=True)-.65,bgap=(tau-y.amax(1,keepdim=True)).clamp(-1.5,1.5)+.1,blast=(y[:,-8:].mean(1,keepdim=True)-.5)*(n>8),bmass=(ph.topk(16)[0].sum(1,keepdim=True)/ph.sum(1,keepdim=True)+.02).log()+1.3)
        beta=torch.maximum(k.b0[:,None]+sum(getattr(k,a)[:,None]*b for a,b in sig.items()),k.bmin[:,None]); gam=k.teach[:,None]+k.tn[:,None]*sig['bn']; nz=nz*k.nar.exp()[:,None]
        if left is not None: beta,gam=left(k,n,beta,gam,z)
        zz=(mu-tau)/s0
        A=(-(zz.clamp_max(0)**2)/2+gum.roll(rd,1)+ban).topk(16)[1]
        CA=torch.baddbmm(prior(A),E.gather(2,A[:,None].expand(B,n,16)).mT,E,alpha=-1)
        amp=torch.exp(k.amp[:,None]*(mu-tau).clamp(-2,1)); taught=torch.zeros(B,8,N); new=[]; extra=0
        if hook: extra=hook(NS(**locals()))
        for j in range(8):
            s=var.sqrt(); te=torch.linalg.vector_norm(CA,dim=1)/(16*(var+nz)).sqrt()
            sc=mu+extra+(beta*torch.exp(k.spread[:,None]*(j/7-.5))+(k.fan[:,None] if j==7 else 0))*amp*s**(1+k.pw[:,None])+gam*te+ban
            p=(sc+1e-5*gum).argmax(1,keepdim=True); new.append(p); ban.scatter_(1,p,-1e9)
            if j==7: break
            col=prior(p)-E.gather(2,p[:,None].expand(B,n,1)).mT@E-taught.gather(2,p[:,None].expand(B,8,1)).mT@taught
            col=col[:,0]/(var.gather(1,p)+nz).sqrt(); taught[:,j]=col; var=(var-col*col).clamp_min(1e-6); CA.baddbmm_(col.gather(1,A)[...,None],col[:,None],alpha=-1)
        picks=torch.cat([picks,*new],1)
    return picks.numpy()
def score(t,p):
    return np.column_stack([t.soft[p[:,:32]].sum(1),t.soft[p[:,:64]].sum(1),t.best[p[:,:64]].max(1),t.hit[p[:,:32]].sum(1),t.hit[p[:,:64]].sum(1)])
def knobs(th): return NS(**{n:T(th[:,i]) for i,n in enumerate(KNOBS)})
